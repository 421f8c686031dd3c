//! What a registry's host tells of who fills it.

use crate::lockfile::{Package, Source, place};
use crate::signals::role::is_one_of;

const SHARED: &str = "github.com githubusercontent.com gitlab.com codeberg.org dev.azure.com \
    pkg.dev fury.io cloudsmith.io packagecloud.io anaconda.org s3.amazonaws.com storage.googleapis.com";

const MIRRORS: &str = "registry.npmmirror.com registry.npm.taobao.org mirrors.tencent.com \
    mirrors.cloud.tencent.com mirrors.aliyun.com mirrors.huaweicloud.com repo.huaweicloud.com \
    pypi.tuna.tsinghua.edu.cn mirrors.tuna.tsinghua.edu.cn mirrors.ustc.edu.cn";

/// Where the makers of common packages keep builds of their own.
const MAKERS: &str =
    "download.pytorch.org pypi.nvidia.com pypi.ngc.nvidia.com pip.repos.neuron.amazonaws.com";
const CHANNELS_OF_CANDIDATES: &str = "test nightly";

/// Anyone can have a registry there.
pub(super) fn is_shared(source: &Source) -> bool {
    let Source::Registry(host) = source else { return false };
    SHARED.split(' ').any(|it| format!(".{host}").ends_with(&format!(".{it}")))
}

/// Nobody has to ask who controls it.
pub(super) fn is_well_known(source: &Source) -> bool {
    is_a_makers(source) || matches!(source, Source::Registry(host) if is_one_of(host, MIRRORS))
}

/// All its files are on that maker's own hosts.
pub(super) fn is_from_a_maker(package: &Package) -> bool {
    package.index.is_some() && is_a_makers(&package.source)
}

fn is_a_makers(source: &Source) -> bool {
    matches!(source, Source::Registry(host) if is_one_of(host, MAKERS))
}

/// A maker builds what is not yet released again and again, under one version.
pub(super) fn is_a_candidate(package: &Package) -> bool {
    let address = match &package.source {
        Source::Archive(address) => Some(address.clone()),
        source => package.index.as_deref().filter(|_| is_a_makers(source)).map(place),
    };
    address.as_deref().and_then(|it| it.split_once('/')).is_some_and(|(host, path)| {
        is_one_of(host, MAKERS) && path.split('/').any(|it| is_one_of(it, CHANNELS_OF_CANDIDATES))
    })
}
