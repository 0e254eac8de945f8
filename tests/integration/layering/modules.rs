//! Parses the source files of a crate into modules, with the names and paths that each contains.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemUse, UseTree};

/// The segments of a path. The path of a module is relative to the crate root, which is empty.
pub type Segments = Vec<String>;

/// The last segment of a glob import.
pub const GLOB: &str = "*";

/// The keywords that precede the name of an item in a macro's input.
const ITEM_KEYWORDS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

/// The names and paths in one module. A `use` in a function counts as one at module level.
#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// The names of the items that the module defines.
    pub definitions: BTreeSet<String>,
    /// The name that each `use` binds, or [`GLOB`], with the path that it imports.
    pub bindings: Vec<(String, Segments)>,
    /// Every imported or qualified path, as written.
    pub paths: BTreeSet<Segments>,
}

/// The modules of one crate, without its `#[cfg(test)]` modules.
#[derive(Default)]
pub struct ModuleTree {
    pub modules: BTreeMap<Segments, Module>,
}

impl ModuleTree {
    /// Parses `sources`, which are the paths and contents of the files under `root_directory`.
    pub fn from_sources(
        root_directory: &str,
        sources: impl IntoIterator<Item = (PathBuf, String)>,
    ) -> Self {
        let mut collector = Collector::default();
        for (file, source) in sources {
            let syntax = syn::parse_file(&source)
                .unwrap_or_else(|error| panic!("cannot parse {}: {error}", file.display()));
            collector.module_path = to_module_path(file.strip_prefix(root_directory).unwrap());
            collector.get_module().file = file;
            collector.visit_file(&syntax);
        }
        let Collector { mut tree, test_modules, .. } = collector;
        tree.modules.retain(|path, _| !test_modules.iter().any(|test| path.starts_with(test)));
        assert!(tree.modules.contains_key(&[][..]), "{root_directory} has no crate root");
        tree
    }

    /// Returns the names of the direct children of the module `parent`.
    pub fn list_children(&self, parent: &[String]) -> impl Iterator<Item = &String> {
        let split_paths = self.modules.keys().filter_map(|path| path.split_last());
        split_paths.filter(move |(_, prefix)| *prefix == parent).map(|(name, _)| name)
    }
}

/// Returns `prefix` followed by the segment `name`.
pub fn append_segment(prefix: &[String], name: impl ToString) -> Segments {
    [prefix, &[name.to_string()]].concat()
}

/// Returns the path of the module in `file`, which is relative to the crate root's directory.
fn to_module_path(file: &Path) -> Segments {
    let mut segments: Segments =
        file.with_extension("").iter().map(|name| name.to_str().unwrap().to_owned()).collect();
    if segments.ends_with(&["mod".to_owned()]) || segments == ["lib"] || segments == ["main"] {
        segments.pop();
    }
    segments
}

/// Returns whether `attributes` contain `#[cfg(test)]` or `#[cfg(all(test, ..))]`.
fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let syn::Meta::List(list) = &attribute.meta else { return false };
        let predicate = list.tokens.to_string().replace(' ', "");
        list.path.is_ident("cfg") && (predicate == "test" || predicate.starts_with("all(test,"))
    })
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}

/// Returns the `use` declaration at the start of `tokens`, and the tokens after it.
fn parse_leading_use(tokens: &[TokenTree]) -> Option<(ItemUse, &[TokenTree])> {
    if !matches!(tokens, [TokenTree::Ident(keyword), ..] if keyword == "use") {
        return None;
    }
    let length = tokens.iter().position(|token| is_punctuation(token, ';'))? + 1;
    // Removing each `$` turns `$crate` into `crate`.
    let declaration = tokens[..length].iter().filter(|token| !is_punctuation(token, '$'));
    Some((syn::parse2(declaration.cloned().collect()).ok()?, &tokens[length..]))
}

/// Builds a [`ModuleTree`] from the syntax trees that it visits.
#[derive(Default)]
struct Collector {
    tree: ModuleTree,
    /// The path of the module that is being visited.
    module_path: Segments,
    test_modules: Vec<Segments>,
}

impl Collector {
    fn get_module(&mut self) -> &mut Module {
        self.tree.modules.entry(self.module_path.clone()).or_default()
    }

    /// Calls `visit_contents` with the inline child module `name` as the current module.
    fn with_inline_module(&mut self, name: &syn::Ident, visit_contents: impl FnOnce(&mut Self)) {
        let file = self.get_module().file.clone();
        self.module_path.push(name.to_string());
        self.get_module().file = file;
        visit_contents(self);
        self.module_path.pop();
    }

    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let (last_segment, alias) = match tree {
            UseTree::Path(path) => {
                return self.add_use_tree(&append_segment(prefix, &path.ident), &path.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use_tree(prefix, tree));
            }
            UseTree::Name(name) => (name.ident.to_string(), None),
            UseTree::Rename(rename) => (rename.ident.to_string(), Some(rename.rename.to_string())),
            UseTree::Glob(_) => (GLOB.to_owned(), None),
        };
        let path = if last_segment == "self" {
            prefix.to_vec()
        } else {
            append_segment(prefix, last_segment)
        };
        let name = alias.unwrap_or_else(|| path.last().unwrap().clone());
        self.get_module().bindings.push((name, path.clone()));
        self.get_module().paths.insert(path);
    }

    fn add_qualified_path(&mut self, path: Segments) {
        if path.len() > 1 {
            self.get_module().paths.insert(path);
        }
    }

    /// Records the path that starts with the identifier `first` and continues in `tokens`. Returns
    /// the tokens after the path.
    fn scan_path<'a>(&mut self, first: String, mut tokens: &'a [TokenTree]) -> &'a [TokenTree] {
        let mut path = vec![first];
        while let [TokenTree::Punct(colon), second_colon, TokenTree::Ident(name), rest @ ..] =
            tokens
            && (colon.as_char(), colon.spacing()) == (':', Spacing::Joint)
            && is_punctuation(second_colon, ':')
        {
            path.push(name.to_string());
            tokens = rest;
        }
        self.add_qualified_path(path);
        tokens
    }
}

impl Visit<'_> for Collector {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Macro(item) => item.ident.as_ref(),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            Item::Union(item) => Some(&item.ident),
            _ => None,
        };
        self.get_module().definitions.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if is_test_only(&item.attrs) {
            self.test_modules.push(append_segment(&self.module_path, &item.ident));
        } else if item.content.is_some() {
            self.with_inline_module(&item.ident, |collector| {
                visit::visit_item_mod(collector, item)
            });
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use_tree(&[], &item.tree);
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        self.get_module().paths.insert(vec![item.ident.to_string()]);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_qualified_path(
            path.segments.iter().map(|segment| segment.ident.to_string()).collect(),
        );
        visit::visit_path(self, path);
    }

    /// Skips the path in `pub(in path)`, which is not an import.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// Scans the unparsed tokens of a macro or an attribute.
    fn visit_token_stream(&mut self, stream: &TokenStream) {
        let tokens: Vec<TokenTree> = stream.clone().into_iter().collect();
        let mut remaining = &tokens[..];
        while let [token, rest @ ..] = remaining {
            remaining = match token {
                _ if let Some((declaration, rest)) = parse_leading_use(remaining) => {
                    self.visit_item_use(&declaration);
                    rest
                }
                TokenTree::Ident(keyword)
                    if keyword == "mod"
                        && let [TokenTree::Ident(name), TokenTree::Group(body), rest @ ..] =
                            rest =>
                {
                    self.with_inline_module(name, |collector| {
                        collector.visit_token_stream(&body.stream())
                    });
                    rest
                }
                TokenTree::Ident(identifier) => {
                    let identifier = identifier.to_string();
                    if ITEM_KEYWORDS.contains(&identifier.as_str())
                        && let [TokenTree::Ident(name), ..] = rest
                    {
                        self.get_module().definitions.insert(name.to_string());
                    }
                    self.scan_path(identifier, rest)
                }
                TokenTree::Group(group) => {
                    self.visit_token_stream(&group.stream());
                    rest
                }
                _ => rest,
            };
        }
    }
}
