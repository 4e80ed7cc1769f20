//! Random fleets, and random edits of them.

use fastrand::Rng;

use crate::check::gitops::sites::objects::{Setting, Shape};
use crate::check::gitops::sites::{Fleet, Layout, Method, Presence, Site};

const NAMES: [&str; 3] = ["east", "north", "west"];
const SETTINGS: [Setting; 4] = [Setting::Version, Setting::Workers, Setting::Image, Setting::Note];

/// The methods take turns from one seed to the next, so that few seeds use all of them.
pub(super) fn fleet(rng: &mut Rng, layout: Layout, methods: &[Method], seed: u64) -> Fleet {
    let turns = methods.iter().cycle().skip(seed as usize * NAMES.len());
    let sites = NAMES.into_iter().zip(turns).map(|(name, method)| site(rng, name, *method));
    Fleet::new(layout, sites.collect())
}

fn site(rng: &mut Rng, name: &str, method: Method) -> Site {
    let shapes = [Shape::Stack, Shape::Rack, Shape::Topology, Shape::Topology, Shape::Hosts];
    let mut site = Site::new(name.to_owned(), rng.choice(shapes).unwrap(), method);
    for setting in SETTINGS {
        if rng.u8(..3) == 0 {
            site.overrides.insert(setting, value(rng, setting, ""));
        }
    }
    site
}

fn value(rng: &mut Rng, setting: Setting, unlike: &str) -> String {
    let values: &[&str] = match setting {
        Setting::Version => &["v1.33.4", "v1.33.5", "v1.33.6"],
        Setting::Workers => &["1", "2", "4", "6"],
        Setting::Image => &["noble", "trixie", "leap"],
        Setting::Site | Setting::Note => &["first", "second", "third"],
    };
    let others = Vec::from_iter(values.iter().filter(|value| **value != unlike));
    (*rng.choice(others).unwrap()).to_owned()
}

/// Edits the fleet, and says how. One change in four has two edits.
pub(super) fn edit(rng: &mut Rng, fleet: &mut Fleet) -> String {
    let count = if rng.u8(..4) == 0 { 2 } else { 1 };
    let greeting = fleet.greeting;
    let mut edits = Vec::from_iter((0..count).map(|_| one_edit(rng, fleet)));
    // With no Cluster of a changed class in view, "cannot tell" would be the right answer.
    let uses_class = |it: &Site| it.shape == Shape::Topology && it.presence == Presence::Applied;
    if fleet.greeting != greeting && !fleet.sites.iter().any(uses_class) {
        fleet.greeting = greeting;
        edits.push("the class's edit is undone".to_owned());
    }
    edits.join(", and ")
}

fn one_edit(rng: &mut Rng, fleet: &mut Fleet) -> String {
    let setting = rng.choice(SETTINGS).unwrap();
    match rng.u8(..16) {
        0..3 => {
            let value = value(rng, setting, &fleet.defaults[&setting]);
            fleet.defaults.insert(setting, value.clone());
            format!("the default {setting:?} becomes {value}")
        }
        3 => {
            fleet.greeting = "welcome";
            "the class's workers run another command".to_owned()
        }
        4 => {
            fleet.readme = "# Our fleet\n";
            fleet.sites.reverse();
            "the README changes, and the sites change their order".to_owned()
        }
        5 => {
            let method = rng.choice(&fleet.sites).unwrap().method;
            let name = format!("south-{}", fleet.sites.len());
            fleet.sites.push(site(rng, &name, method));
            format!("{name} is added")
        }
        _ => edit_of_a_site(rng, fleet, setting),
    }
}

fn edit_of_a_site(rng: &mut Rng, fleet: &mut Fleet, setting: Setting) -> String {
    let index = rng.usize(..fleet.sites.len());
    let current = fleet.settings_of(&fleet.sites[index]);
    let site = &mut fleet.sites[index];
    let subject = format!("{} ({:?}, {:?})", site.name, site.shape, site.method);
    match rng.u8(..10) {
        0..3 => {
            site.presence = *rng.choice(removals(fleet.layout)).unwrap();
            format!("{subject} is {:?}", site.presence)
        }
        3 => {
            site.name += "-new";
            format!("{subject} is renamed")
        }
        4 => {
            site.overrides.clear();
            format!("{subject} goes back to the defaults")
        }
        _ => {
            let value = value(rng, setting, &current[&setting]);
            site.overrides.insert(setting, value.clone());
            format!("{setting:?} of {subject} becomes {value}")
        }
    }
}

/// The ways in which a person can remove a site.
fn removals(layout: Layout) -> &'static [Presence] {
    match layout {
        Layout::Loose | Layout::Overlays => &[Presence::Deleted],
        Layout::Kustomization | Layout::Chart | Layout::ApplicationSet => {
            &[Presence::Unlisted, Presence::Deleted]
        }
        Layout::Flux | Layout::AppOfApps => {
            &[Presence::Unlisted, Presence::Undelivered, Presence::Deleted]
        }
    }
}
