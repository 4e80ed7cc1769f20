//! The vocabulary in which every kind states its defaults and rules.
//!
//! A kind is a set of plain functions from a [`Request`] to [`Findings`] or edits of a [`Draft`].
//! It knows nothing of HTTP, files or the clock, so every caller gets the same verdict.

mod admission;
mod amount;
mod draft;
mod effect;
mod exemption;
mod finding;
mod findings;
mod grant;
mod inventory;
mod kind;
mod lookup;
mod object;
mod packed;
mod patch;
mod path;
mod premise;
mod project;
mod query;
mod redact;
mod rendering;
mod resource;
mod rule;
pub(crate) mod selector;
mod shape;
mod trail;
pub(crate) mod trust;
pub(crate) mod waiver;
mod write;

pub(crate) use admission::{Admission, WhileDown};
pub(crate) use amount::{Amount, Rounding};
pub(crate) use draft::{Draft, defaulted_fields, is_defaulted};
pub(crate) use effect::{Action, Count, Effect, Planner, Transition, Trigger, differences};
pub(crate) use exemption::Exemption;
pub(crate) use finding::{Cause, Confidence, Finding, Related, SoftenedBy};
pub(crate) use findings::Findings;
pub(crate) use grant::Grant;
pub(crate) use inventory::{Inventory, Table};
pub(crate) use kind::{
    Caller, Column, Definition, Kind, MatchCondition, Origin, Profile, Renewal, Request, Rollouts,
    Settings,
};
pub(crate) use lookup::{
    Access, Answer, Entry, Erased, Freshness, Lookup, LookupBackend, Reading, Seen, View, ViewId,
    ViewType,
};
pub(crate) use object::{Json, Object, without_nulls};
pub(crate) use packed::Packed;
pub(crate) use patch::{Edit, Patched};
pub(crate) use path::{FieldPath, Path, SPEC, Segment};
pub(crate) use premise::Premise;
pub(crate) use project::Project;
pub(crate) use query::{InView, Narrowing, Query, Resources};
pub(crate) use redact::{redact, without_credentials};
pub(crate) use rendering::{RenderOptions, Rendering, Section};
pub(crate) use resource::Resource;
pub(crate) use rule::{Protection, Rule, RuleRef, Severity, rules};
pub(crate) use shape::{Mismatch, Shape, Violation};
pub(crate) use trail::{ConsentRecord, ConsentStep};
pub(crate) use write::{Verb, Write, replacing, satisfies, short_digest};
