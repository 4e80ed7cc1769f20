//! Builds the parts of the open nodes, and reads what they yield.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::{Mutex, mpsc};

use super::contents::Digest;
use super::forest::lineage;
use super::node::{Node, Output};
use super::part::{Fault, Part, Work};
use super::reader::{Reader, Shared};
use crate::manifest::place::{Making, Passage};
use crate::manifest::renderer::{Failure, FileFault, Recipe, Role, Workshop};
use crate::manifest::repository::Repository;
use crate::manifest::{File, helm, input};
use crate::policy::redact;
use crate::syntax::envsubst::Substitution;

/// A renderer spends much of its time in starting, or waits for the network.
const FEWEST_THREADS: usize = 4;

/// A part that a program has to build.
struct Job<'a> {
    digest: Digest,
    recipe: &'a dyn Recipe,
    repository: &'a Repository,
}

/// Some of what a part yields, before its variables are filled in.
struct Piece {
    name: String,
    text: String,
    making: Making,
}

impl Reader<'_> {
    /// Builds what the open nodes lack, and returns whether there was anything. A node waits while
    /// one above it is a sketch, since its own settings may yet change.
    pub(super) fn build_open_nodes(&mut self, shared: &mut Shared) -> bool {
        let mut jobs = HashMap::new();
        let mut has_work = false;
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, it)| it.is_sketch()) {
            let waits = lineage(&self.nodes, index).skip(1).any(Node::is_sketch);
            if waits || self.postpones(node, shared) {
                continue;
            }
            has_work = true;
            for part in &node.parts {
                if !part.needs_building() || shared.builds.contains_key(&part.digest) {
                    continue;
                }
                if let Work::Recipe { recipe, repository } = &part.work {
                    let digest = part.digest;
                    jobs.insert(digest, Job { digest, recipe: recipe.as_ref(), repository });
                } else if let Work::Afar { source, remote } = &part.work {
                    let near = &node.ground.repository;
                    let brought = shared.sources.bring(source, remote, &self.network, near);
                    shared.builds.extend(brought.err().map(|fault| (part.digest, Err(fault))));
                }
            }
        }
        for (digest, result) in self.run(jobs.into_values().collect()) {
            let result = result.map(Rc::from).map_err(|failure| self.fault_of(&failure));
            shared.builds.insert(digest, result);
        }
        has_work
    }

    fn run(&self, jobs: Vec<Job<'_>>) -> Vec<(Digest, Result<String, Failure>)> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.max(FEWEST_THREADS).min(jobs.len());
        let waiting = Mutex::new(jobs);
        let (sender, done) = mpsc::channel();
        let network = &self.network;
        let next = || waiting.lock().ok()?.pop();
        let work = || {
            while let Some(Job { digest, recipe, repository }) = next() {
                let result = recipe.render(&Workshop { repository, network });
                // The receiver outlives every thread.
                _ = sender.send((digest, result));
            }
        };
        std::thread::scope(|scope| {
            // If no thread can be started, this one does all the work.
            (1..threads).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        done.try_iter().collect()
    }

    fn fault_of(&self, failure: &Failure) -> Fault {
        Fault { why: failure.explain(&|path| self.loader.shown(path)), way_out: failure.way_out() }
    }

    pub(super) fn output_of(&mut self, node: &Node, shared: &Shared) -> Rc<Output> {
        let built = node.parts.iter().map(|it| u8::from(shared.builds.contains_key(&it.digest)));
        let key = Digest::of([node.digest.as_ref(), &Vec::from_iter(built)]);
        if let Some(known) = self.outputs.get(&key) {
            return known.clone();
        }
        let mut output = Output::default();
        for part in &node.parts {
            self.add_part(&mut output, node, part, shared);
        }
        let manifests = output.manifests(&self.loader.files).map(|(_, manifest)| manifest);
        let namespaces = manifests.filter(|manifest| &*manifest.kind == "Namespace");
        output.namespaces = namespaces.map(|manifest| manifest.object.clone()).collect();
        self.outputs.entry(key).or_insert(Rc::new(output)).clone()
    }

    fn add_part(&mut self, output: &mut Output, node: &Node, part: &Part, shared: &Shared) {
        let build = shared.builds.get(&part.digest).filter(|_| part.needs_building());
        let fault = match (&part.work, build) {
            (Work::Unknown(fault), _) | (_, Some(Err(fault))) => Some(fault.clone()),
            _ => part.recipe().and_then(|recipe| self.refusal_in(recipe, &node.ground.repository)),
        };
        output.fault = output.fault.take().or(fault);
        output.is_sketch |= part.needs_building() && build.is_none();
        let pieces = match (&part.work, build) {
            (Work::Objects(text), _) => {
                vec![Piece {
                    name: node.name.clone(),
                    text: text.clone(),
                    making: Making::unknown(),
                }]
            }
            (_, Some(Ok(text))) => self.pieces_of(text, node, part),
            _ => return self.add_as_written(output, node, part),
        };
        for piece in pieces {
            self.add_piece(output, node.substitution.as_ref(), piece);
        }
    }

    fn add_as_written(&mut self, output: &mut Output, node: &Node, part: &Part) {
        for real in part.files(Role::Resource) {
            let index = self.loader.load(real);
            if let Some(damage) = self.loader.damage_of(real) {
                let fault = FileFault::Malformed(damage.clone());
                let failure = Failure::FaultyFile { file: real.to_owned(), fault };
                output.fault.get_or_insert(self.fault_of(&failure));
            }
            let text = node.substitution.as_ref().and_then(|_| input::read_text(real).ok());
            match text.filter(|text| text.contains('$')) {
                Some(text) => {
                    let making = Making::Rendered { sources: vec![index], template: None };
                    let piece = Piece { name: self.loader.shown(real), text, making };
                    self.add_piece(output, node.substitution.as_ref(), piece);
                }
                None => output.files.push(index),
            }
        }
    }

    fn add_piece(
        &mut self,
        output: &mut Output,
        substitution: Option<&Substitution>,
        piece: Piece,
    ) {
        let Piece { name, text, making } = piece;
        let filled = substitution.map(|substitution| self.fill(&text, substitution));
        let file = match filled {
            Some(Ok(filled)) => File::parse(name, &filled),
            Some(Err(why)) => {
                let why = format!("its variables cannot be filled in: {why}");
                output.fault = Some(Fault { why, way_out: "mend the variables".to_owned() });
                File::parse(name, &text)
            }
            None => self.loader.parse(name, &text),
        };
        output.files.push(self.loader.add(File { making, ..file }));
    }

    /// The user's own variables count for those that Flux is not known to have.
    fn fill(&self, text: &str, substitution: &Substitution) -> Result<String, String> {
        let mut substitution = substitution.clone();
        for (name, value) in &self.side.options.variables {
            substitution.variables.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let manifests = File::parse(String::new(), text).objects.into_iter();
        let filled = manifests.map(|manifest| substitution.apply(manifest.object.unpack()));
        filled.map(|object| Ok(format!("{}\n", object?))).collect()
    }

    /// A chart's output is divided by the templates from which it comes.
    fn pieces_of(&mut self, text: &str, node: &Node, part: &Part) -> Vec<Piece> {
        let is_chart =
            part.files(Role::Resource).next().is_none() && helm::template_of(text).is_some();
        let definition = part.files(Role::Settings).next().map(|file| self.loader.shown(file));
        let name = definition.filter(|_| node.deliverer.is_some()).unwrap_or(node.name.clone());
        if !is_chart {
            let making = Making::Rendered { sources: self.load_sources(part), template: None };
            return vec![Piece { name, text: text.to_owned(), making }];
        }
        let piece = |document: &str| {
            let template = helm::template_of(document).and_then(|path| template_in(part, path));
            let template = template.map(|real| Passage::of_file(self.loader.shown(real), real));
            let name = template.as_ref().map_or(&name, |template| &template.file).clone();
            let making = Making::Rendered { sources: Vec::new(), template };
            Piece { name, text: format!("{document}\n"), making }
        };
        text.split("\n---\n").map(piece).collect()
    }

    /// The patches, and then the resources that they change.
    fn load_sources(&mut self, part: &Part) -> Vec<usize> {
        let resources: HashSet<_> = part.files(Role::Resource).collect();
        let patches = part.files(Role::Patch).filter(|patch| !resources.contains(patch));
        let mut sources = Vec::from_iter(patches.map(|patch| self.loader.load_patch(patch)));
        sources.extend(part.files(Role::Resource).map(|resource| self.loader.load(resource)));
        sources
    }

    /// One path that may not be read is enough to keep a folder from being built.
    fn refusal_in(&self, recipe: &dyn Recipe, repository: &Repository) -> Option<Fault> {
        let refused = *recipe.refused().first()?;
        let definition = self.loader.shown(&refused.definition);
        // An entry may also be a whole patch, of which only the first line is safe to show.
        let entry = redact(refused.name.lines().next().unwrap_or_default());
        let why = repository.explain(refused.refusal);
        Some(Fault {
            why: format!("{entry:.200} in {definition} is not read, as it {why}"),
            way_out: "keep what it names inside the repository".to_owned(),
        })
    }
}

/// Helm names a template from the chart's name down, and the folder may be called otherwise.
fn template_in<'a>(part: &'a Part, named: &str) -> Option<&'a Path> {
    let shared_end = |real: &&Path| {
        real.iter().rev().zip(Path::new(named).iter().rev()).take_while(|(a, b)| a == b).count()
    };
    part.files(Role::Template).filter(|real| shared_end(real) > 1).max_by_key(shared_end)
}
