//! Kinds that make machines in other ways than Cluster API's usual ones.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::Repository;
use super::{CONFIG_MAP, files, stack};

const OBJECT: &str = "object.yaml";
const LIST: &str = "kustomization.yaml";

/// A kustomization lists the object, and a ConfigMap.
fn listing(object: &str) -> Repository {
    let list = "resources: [motd.yaml, object.yaml]";
    Repository::new([files(&[(LIST, list), (OBJECT, object), ("motd.yaml", CONFIG_MAP)])])
}

#[test]
fn a_site_config_stands_for_its_hosts() {
    let site = "apiVersion: ran.openshift.io/v1
kind: SiteConfig
metadata: {name: edge, namespace: edge}
spec:
  baseDomain: example.test
  clusters:
    - clusterName: edge
      nodes:
        - hostName: server-1.example.test
          bmcAddress: redfish-virtualmedia://192.0.2.21/redfish/v1/Systems/1
          bmcCredentialsName: {name: login}
          bootMACAddress: '00:00:5e:00:53:15'
";
    listing(site).assert_plans(&[
        (&[Replace(OBJECT, "clusterName: edge", "clusterName: rim")], CannotTell),
        (&[Replace(LIST, ", object.yaml", "")], CannotTell),
        (&[Replace(OBJECT, "spec:", "# One server.\nspec:")], Harmless),
    ]);
}

#[test]
fn a_deleted_cluster_deployment_is_no_all_clear() {
    let deployment = "apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: edge, namespace: edge}
spec: {baseDomain: example.test, clusterName: edge, platform: {aws: {region: eu-west-1}}}
";
    listing(deployment).assert_plans(&[
        (&[Delete(OBJECT), Replace(LIST, ", object.yaml", "")], CannotTell),
        (&[Replace("motd.yaml", "hello", "welcome")], Harmless),
    ]);
}

#[test]
fn a_subscription_may_deliver_anything() {
    let subscription = "apiVersion: apps.open-cluster-management.io/v1
kind: Subscription
metadata:
  name: sites
  annotations: {apps.open-cluster-management.io/git-path: sites}
spec: {channel: fleet/git}
";
    listing(subscription).assert_plans(&[
        (&[Replace(LIST, ", object.yaml", "")], CannotTell),
        (&[Replace(OBJECT, "git-path: sites", "git-path: others")], CannotTell),
        (&[Replace(LIST, "motd.yaml, ", "")], Harmless),
    ]);
}

#[test]
fn another_size_of_an_azure_pool_is_no_all_clear() {
    let pool = "apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: pool}
spec:
  clusterName: edge
  replicas: 5
  template:
    spec:
      clusterName: edge
      bootstrap: {dataSecretName: join}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePool, name: pool}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata: {name: pool, labels: {team: ops}}
spec: {location: westeurope, template: {vmSize: Standard_D4s_v3}}
";
    listing(pool).assert_plans(&[
        (&[Replace(OBJECT, "D4s", "D8s")], CannotTell),
        (&[Replace(OBJECT, "team: ops", "team: lab")], Harmless),
    ]);
}

#[test]
fn a_change_in_an_unknown_api_version_is_no_all_clear() {
    listing(&stack().replace("/v1beta1", "/v9")).assert_plans(&[
        (&[Replace(OBJECT, "replicas: 4", "replicas: 4\n  renewAll: true")], CannotTell),
        (&[Replace(OBJECT, "replicas: 4", "replicas: 4 # One rack.")], Harmless),
    ]);
}
