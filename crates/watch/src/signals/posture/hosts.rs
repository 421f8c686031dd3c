//! What a registry's host tells of who fills it.

use crate::lockfile::Source;

const SHARED: &str = "github.com githubusercontent.com gitlab.com codeberg.org dev.azure.com \
    pkg.dev fury.io cloudsmith.io packagecloud.io anaconda.org s3.amazonaws.com storage.googleapis.com";

/// Public mirrors, and the indexes that the makers of common packages keep for their own builds.
const WELL_KNOWN: &str = "registry.npmmirror.com registry.npm.taobao.org mirrors.tencent.com \
    mirrors.cloud.tencent.com mirrors.aliyun.com mirrors.huaweicloud.com repo.huaweicloud.com \
    pypi.tuna.tsinghua.edu.cn mirrors.tuna.tsinghua.edu.cn mirrors.ustc.edu.cn \
    download.pytorch.org pypi.nvidia.com pypi.ngc.nvidia.com pip.repos.neuron.amazonaws.com";

/// Anyone can have a registry there.
pub(super) fn is_shared(source: &Source) -> bool {
    let Source::Registry(host) = source else { return false };
    SHARED.split(' ').any(|it| format!(".{host}").ends_with(&format!(".{it}")))
}

/// Nobody has to ask who controls it.
pub(super) fn is_well_known(source: &Source) -> bool {
    matches!(source, Source::Registry(host) if WELL_KNOWN.split(' ').any(|it| it == host))
}
