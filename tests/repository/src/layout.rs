//! Rules for the layout of the code itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use syn::{UseTree, visit::Visit};

use weir_lab::{checkout, command::Run, environment::binaries::cargo};

/// A module's path within its crate.
type Module = Vec<String>;
/// What each module imports.
type Graph = BTreeMap<Module, BTreeSet<Module>>;

const CRATE_ROOTS: [&str; 13] = [
    "shared/src/lib.rs",
    "webhook/src/lib.rs",
    "controller/src/lib.rs",
    "kubeconfig/src/lib.rs",
    "plugin/src/main.rs",
    "broker/src/lib.rs",
    "sidecar/src/lib.rs",
    "controller/planner/src/lib.rs",
    "tests/lab/src/lib.rs",
    "tests/package/src/lib.rs",
    "tests/e2e/main.rs",
    "tests/soak/src/main.rs",
    "tests/bench/main.rs",
];

#[test]
fn no_two_files_or_folders_import_each_other() {
    let mut found = Vec::new();
    for root in CRATE_ROOTS {
        let mut files = BTreeMap::new();
        read_modules(&checkout().join(root), Module::new(), &mut files);
        assert!(files.len() > 5, "{root}");
        found.extend(cycles(&files).into_iter().map(|cycle| format!("{root}: {cycle}")));
    }
    assert!(found.is_empty(), "these import each other, directly or not:\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let cycles_in = |sources: [(&str, &str); 3]| cycles(&parsed(sources));
    let parent = ("a", "mod b; pub use b::B;");
    assert_eq!(cycles_in([("", ""), parent, ("a::b", "use super::A;")]), ["a, a::b"]);
    assert_eq!(
        cycles_in([("", "fn f() { a::g() }"), parent, ("a::b", "use crate::{f};")]),
        ["crate, a, a::b"]
    );
    assert!(cycles_in([("", "mod a;"), parent, ("a::b", "mod tests { use super::*; }")]).is_empty());
}

#[test]
fn a_cycle_between_folders_is_found_where_no_files_form_one() {
    let folders =
        [("", ""), ("a", ""), ("b", ""), ("a::two", ""), ("b::one", ""), ("a::one", "use crate::b::one::B;")];
    let with = |last| cycles(&parsed(folders.into_iter().chain([("b::two", last)])));
    assert_eq!(with("use crate::a::two::A;"), ["a, b"]);
    assert!(with("use super::one::B;").is_empty());
}

/// A rule asks the `Assigner` and reads the `Checkpoint`, so that it neither tells the assignments apart nor acts on a report.
#[test]
fn the_assignment_and_the_stored_status_are_each_known_in_one_place() {
    let folder = checkout().join("controller/planner/src/consumer");
    let users_of = |text: &str| {
        let mut modules = BTreeMap::new();
        read_modules(&folder.join("mod.rs"), Module::new(), &mut modules);
        let uses = |module: &Module| {
            let path = folder.join(module.join("/"));
            let source = fs::read_to_string(path.with_extension("rs"))
                .or_else(|_| fs::read_to_string(path.join("mod.rs")));
            let source: String = source.unwrap().split_whitespace().collect();
            !module.iter().any(|name| name == "tests") && source.contains(text)
        };
        BTreeSet::from_iter(modules.into_keys().filter(uses).map(|module| module[0].clone()))
    };
    assert_eq!(Vec::from_iter(users_of("Assignment::")), ["assignment"]);
    assert_eq!(Vec::from_iter(users_of("snapshot.status")), ["checkpoint", "execute", "status"]);
}

#[tokio::test]
async fn the_planner_has_no_client_and_no_runtime() {
    let tree = cargo(["tree", "--offline", "--package=weir-planner", "--edges=normal", "--prefix=none"])
        .run()
        .await
        .unwrap();
    let crates = BTreeSet::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(crates.contains("weir-shared"));
    for banned in
        ["tokio", "hyper", "reqwest", "kube-client", "kube-runtime", "futures-executor", "weir-broker"]
    {
        assert!(!crates.contains(banned), "it depends on {banned}");
    }
}

fn read_modules(file: &Path, module: Module, files: &mut BTreeMap<Module, syn::File>) {
    let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
    for item in &syntax.items {
        if let syn::Item::Mod(syn::ItemMod { ident, content: None, .. }) = item {
            let candidates: [PathBuf; 2] =
                [format!("{ident}.rs"), format!("{ident}/mod.rs")].map(|it| file.with_file_name(it));
            let child = candidates.iter().find(|it| it.exists()).unwrap();
            read_modules(child, [module.clone(), vec![ident.to_string()]].concat(), files);
        }
    }
    files.insert(module, syntax);
}

fn parsed<'s>(sources: impl IntoIterator<Item = (&'s str, &'s str)>) -> BTreeMap<Module, syn::File> {
    let module = |name: &str| name.split_terminator("::").map(str::to_owned).collect();
    sources.into_iter().map(|(name, source)| (module(name), syn::parse_file(source).unwrap())).collect()
}

/// Each set of files, or of a folder's entries, that reach one another.
///
/// Declaring a module is no import, and re-exporting from it is.
fn cycles(files: &BTreeMap<Module, syn::File>) -> Vec<String> {
    let imports_of = |(module, syntax): (&Module, &syn::File)| {
        let mut imports = Imports { files, scope: module.clone(), found: BTreeSet::new() };
        imports.visit_file(syntax);
        imports.found.remove(module);
        (module.clone(), imports.found)
    };
    let between_files: Graph = files.iter().map(imports_of).collect();
    let mut found = cycles_of(&between_files);
    found.extend(cycles_of(&between_siblings(&between_files)));
    found.into_iter().collect()
}

/// Counts each import as one between the two entries of the innermost folder that holds both files.
fn between_siblings(between_files: &Graph) -> Graph {
    let mut graph: Graph = between_files.keys().map(|module| (module.clone(), BTreeSet::new())).collect();
    for (from, imported) in between_files {
        for to in imported {
            let shared = from.iter().zip(to).take_while(|(from, to)| from == to).count();
            if let (Some(from), Some(to)) = (from.get(..=shared), to.get(..=shared)) {
                graph.entry(from.to_vec()).or_default().insert(to.to_vec());
            }
        }
    }
    graph
}

fn cycles_of(imports: &Graph) -> BTreeSet<String> {
    let reached_from = |start: &Module| {
        let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(&imports[start]));
        while let Some(module) = next.pop() {
            if reached.insert(module) {
                next.extend(&imports[module]);
            }
        }
        reached
    };
    let mut cycles = BTreeSet::new();
    for module in imports.keys() {
        let around = reached_from(module).into_iter().filter(|other| reached_from(other).contains(module));
        let names =
            Vec::from_iter(around.map(|it| if it.is_empty() { "crate".to_owned() } else { it.join("::") }));
        if !names.is_empty() {
            cycles.insert(names.join(", "));
        }
    }
    cycles
}

struct Imports<'a> {
    files: &'a BTreeMap<Module, syn::File>,
    scope: Module,
    found: BTreeSet<Module>,
}

impl Imports<'_> {
    /// Notes the innermost file that `path` names, if it is one of this crate's.
    fn note(&mut self, path: &[String]) {
        let mut target = self.scope.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                "self" => {}
                _ => target.push(segment.clone()),
            }
        }
        while !self.files.contains_key(&target) {
            target.pop();
        }
        self.found.insert(target);
    }

    fn note_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.note_tree(&with(&path.ident), &path.tree),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.note(&with(ident))
            }
            UseTree::Glob(_) => self.note(prefix),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.note_tree(prefix, tree)),
        }
    }
}

impl Visit<'_> for Imports<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.note(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        }
        syn::visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.scope.push(item.ident.to_string());
        syn::visit::visit_item_mod(self, item);
        self.scope.pop();
    }
}
