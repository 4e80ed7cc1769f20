//! Cluster API's own kinds.

pub(crate) mod machine_pool;
