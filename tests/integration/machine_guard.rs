//! The guard of Cluster API's machines.
