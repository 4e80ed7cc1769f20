//! The rule that guards the server of a NodeConfig.

use crate::policy::rules;

rules! {
    /// Metal3 wipes a provisioned server as soon as its image URL changes, or as soon as it is no
    /// longer marked as externally provisioned. Raising `spec.reprovision` is the consent to that.
    /// It only warns on create and when `spec.reprovision` is lowered, so that a restore and a revert
    /// go through; the server then keeps its image. It also warns in a file whose `spec.reprovision`
    /// is above 0, where a new image may be the correction of a rollout that has halted.
    REPROVISION_REQUIRED = guard "reprovision-required";
}
