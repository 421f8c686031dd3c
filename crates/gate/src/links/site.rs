//! Which documents are rendered by something other than the forge.

use driveby_core::{Entry, ReadError, RepoPath};

use super::listings::{Listing, Listings};
use super::markdown;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    pub generator: &'static str,
    /// Whether a link to a source file is relative to its page and to nothing else.
    pub links_are_relative: bool,
}

struct Generator {
    name: &'static str,
    /// File names beside the pages or above them; one that ends in a dot takes any extension.
    markers: &'static [&'static str],
    reach: Reach,
    links_are_relative: bool,
}

/// What a generator renders when its marker is in the repository's root.
#[derive(PartialEq, Eq)]
enum Reach {
    ContentDirectories,
    Everything,
}

const fn generator(
    name: &'static str,
    markers: &'static [&'static str],
    reach: Reach,
    links_are_relative: bool,
) -> Generator {
    Generator { name, markers, reach, links_are_relative }
}

impl Generator {
    fn site(&self) -> Site {
        Site { generator: self.name, links_are_relative: self.links_are_relative }
    }
}

const DOCSIFY: Generator =
    generator("docsify", &["_sidebar.md", "_coverpage.md"], Reach::Everything, false);
const GENERATORS: &[Generator] = {
    use Reach::{ContentDirectories, Everything};
    &[
        generator("MkDocs", &["mkdocs.", "zensical.toml", "properdocs."], ContentDirectories, true),
        generator(
            "Docusaurus",
            &["docusaurus.config.", "siteConfig.js"],
            ContentDirectories,
            false,
        ),
        generator("Sphinx", &["conf.py", "myst.yml", "_toc.yml"], ContentDirectories, true),
        generator("mdBook", &["book.toml"], ContentDirectories, true),
        generator("Jekyll", &["_config.yml", "_config.yaml"], Everything, true),
        generator("Hugo", &["hugo.", "archetypes"], ContentDirectories, false),
        generator("Fumadocs", &["source.config."], ContentDirectories, true),
        generator("VitePress", &[".vitepress"], Everything, true),
        generator("VuePress", &[".vuepress"], Everything, true),
        DOCSIFY,
        generator(
            "a wiki",
            &["_Sidebar.md", "_Footer.md", "Home.md", ".obsidian"],
            Everything,
            false,
        ),
        generator("GitBook", &[".gitbook", ".gitbook.yaml", "book.json"], Everything, true),
        generator("Mintlify", &["mint.json", "docs.json"], Everything, true),
        generator("DocFX", &["docfx.json"], Everything, true),
        generator("Quarto", &["_quarto.yml", "_pkgdown.yml"], Everything, true),
        generator("Doxygen", &["Doxyfile", "Doxyfile.in"], ContentDirectories, false),
        generator("Documenter", &["make.jl"], ContentDirectories, true),
        generator("ExDoc", &["mix.exs"], ContentDirectories, false),
        generator("Eleventy", &[".eleventy.js", "eleventy.config."], ContentDirectories, true),
        generator(
            "a web framework",
            &["astro.config.", "next.config.", "nuxt.config.", "gatsby-config.", "svelte.config."],
            ContentDirectories,
            true,
        ),
    ]
};
const UNKNOWN: Site = Site { generator: "a site generator", links_are_relative: true };
const RUSTDOC: Site = Site { generator: "rustdoc", links_are_relative: true };
const CONTENT_DIRECTORIES: &[&str] = &[
    "app",
    "blog",
    "book",
    "content",
    "doc",
    "docs",
    "documentation",
    "guide",
    "guides",
    "i18n",
    "pages",
    "site",
    "source",
    "src",
    "versioned_docs",
    "website",
    "www",
];
const PAGE_KEYS: &[&str] =
    &["title", "layout", "slug", "permalink", "sidebar", "weight", "nav_order", "id"];

pub(super) fn site_of(
    listings: &Listings<'_>,
    page: &RepoPath,
    text: &str,
) -> Result<Option<Site>, ReadError> {
    let segments: Vec<_> = page.segments().collect();
    let is_for_the_forge = is_community_file(page.file_name());
    for (height, dir) in page.ancestors().enumerate() {
        let listing = listings.of(dir.as_ref())?;
        // The entry of `dir` on the way to the page.
        let step = segments[segments.len() - 1 - height];
        let is_content = CONTENT_DIRECTORIES.contains(&step);
        let renders_page = |generator: &Generator| match (&dir, height) {
            (None, 0) => generator.reach == Reach::Everything && !is_for_the_forge,
            (None, _) => is_content || (generator.reach == Reach::Everything && step != ".github"),
            (Some(_), 0) => generator.reach == Reach::Everything || !is_for_the_forge,
            (Some(_), _) => true,
        };
        // A site often lives beside the pages that it renders.
        for name in ["website", "site", "www"].into_iter().filter(|_| step == "docs") {
            if listing.get(name) == Some(&Entry::Directory)
                && let Ok(sibling) = RepoPath::within(dir.as_ref(), name)
                && let Some(site) = marked_site(&listings.of(Some(&sibling))?, |_| true)
            {
                return Ok(Some(site));
            }
        }
        if let Some(site) = marked_site(&listing, renders_page) {
            return Ok(Some(site));
        }
        if listing.contains_key("index.html")
            && renders_page(&DOCSIFY)
            && loads_docsify(listings, dir.as_ref())?
        {
            return Ok(Some(DOCSIFY.site()));
        }
        if step == "src" && listing.contains_key("Cargo.toml") && page.file_name() != "README.md" {
            return Ok(Some(RUSTDOC));
        }
        if step == "content" && listing.contains_key("config.toml") {
            return Ok(Some(Site { links_are_relative: false, ..UNKNOWN }));
        }
    }
    let is_mdx = page.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mdx"));
    let mut keys =
        markdown::front_matter(text).lines().filter_map(|line| line.split([':', '=', ' ']).next());
    let has_page_key = keys.any(|key| PAGE_KEYS.contains(&key) || key.starts_with("sidebar_"));
    Ok((is_mdx || has_page_key).then_some(UNKNOWN))
}

fn marked_site(listing: &Listing, accept: impl Fn(&Generator) -> bool) -> Option<Site> {
    let is_present = |marker: &&str| match marker.ends_with('.') {
        true => {
            let mut names = listing.range((*marker).to_owned()..).map(|(name, _)| name);
            names.next().is_some_and(|name| name.starts_with(marker) && !name.ends_with(".md"))
        }
        false => listing.contains_key(*marker),
    };
    let mut generators = GENERATORS.iter().filter(|generator| accept(generator));
    generators.find(|generator| generator.markers.iter().any(is_present)).map(Generator::site)
}

fn loads_docsify(listings: &Listings<'_>, dir: Option<&RepoPath>) -> Result<bool, ReadError> {
    let Ok(index) = RepoPath::within(dir, "index.html") else { return Ok(false) };
    Ok(listings.text(&index)?.is_some_and(|html| html.contains("$docsify")))
}

/// `README.md`, `CONTRIBUTING.md` and their like are read on the forge, wherever else they appear.
pub(super) fn is_community_file(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    stem.eq_ignore_ascii_case("readme")
        || (stem.len() > 2 && stem.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}
