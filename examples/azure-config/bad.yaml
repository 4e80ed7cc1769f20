# The ID is too long for the storage account that is named after it, and the network too small.
apiVersion: provider.giantswarm.io/v1alpha1
kind: AzureConfig
metadata:
  name: payments
  labels:
    azure-operator.giantswarm.io/version: 4.2.0
    giantswarm.io/organization: acme
    release.giantswarm.io/version: 12.0.0
spec:
  azure:
    availabilityZones: [1, 2]
    credentialSecret: {name: "", namespace: ""}
    dnsZones:
      api: {name: azure.example.test, resourceGroup: dns}
      etcd: {name: azure.example.test, resourceGroup: dns}
      ingress: {name: azure.example.test, resourceGroup: dns}
    masters:
      - {vmSize: Standard_D4s_v3, dockerVolumeSizeGB: 50, kubeletVolumeSizeGB: 100}
    virtualNetwork:
      cidr: 10.0.0.0/24
      masterSubnetCIDR: ""
      workerSubnetCIDR: ""
      calicoSubnetCIDR: ""
  cluster:
    id: payments-production-west
    customer: {id: acme}
    scaling: {min: 3, max: 5}
    calico: {cidr: 17, mtu: 1500, subnet: 10.0.128.0}
    docker: {daemon: {cidr: 172.17.0.1/16}}
    etcd: {altNames: "", domain: etcd.payments.k8s.azure.example.test, port: 2379, prefix: ""}
    kubernetes:
      api: {clusterIPRange: 172.31.0.0/16, domain: api.payments.k8s.azure.example.test, securePort: 443}
      cloudProvider: azure
      dns: {ip: 172.31.0.10}
      domain: cluster.local
      ingressController: {docker: {image: ""}, domain: "", insecurePort: 0, securePort: 0, wildcardDomain: ""}
      kubelet: {altNames: "", domain: "", labels: "", port: 10250}
      networkSetup: {docker: {image: ""}, kubeProxy: {conntrackMaxPerCore: 0}}
      ssh: {userList: []}
    masters: [{id: master-0}]
    version: ""
  versionBundle: {version: 4.2.0}
