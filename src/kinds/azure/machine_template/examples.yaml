# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
# The base spells out the CRD's defaults, which only an API server would add.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureMachineTemplate
  metadata: {name: workers, namespace: lab}
  spec:
    template:
      spec:
        vmSize: Standard_D4s_v5
        identity: None
        osDisk: {osType: Linux, cachingType: None, diskSizeGB: 128}

rules:
  azure-image-source:
    field: spec.template.spec.image.computeGallery.resourceGroup
    bad: {spec.template.spec.image.computeGallery: {gallery: nodes, name: ubuntu, version: 1.0.0, subscriptionID: lab}}
    good: {spec.template.spec.image.computeGallery: {gallery: nodes, name: ubuntu, version: 1.0.0}}
  azure-user-identities:
    field: spec.template.spec.userAssignedIdentities
    bad: {spec.template.spec.identity: UserAssigned}
    good:
      spec.template.spec.identity: UserAssigned
      spec.template.spec.userAssignedIdentities:
        - providerID: azure:///subscriptions/lab/resourceGroups/lab/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes
  azure-resource-id:
    field: spec.template.spec.virtualMachineScaleSetID
    bad: {spec.template.spec.virtualMachineScaleSetID: workers}
    good: {spec.template.spec.virtualMachineScaleSetID: /subscriptions/lab/resourceGroups/lab/providers/Microsoft.Compute/virtualMachineScaleSets/workers}
  azure-template-os-disk:
    field: spec.template.spec.osDisk.osType
    bad: {spec.template.spec.osDisk.osType: ""}
  azure-template-ephemeral-disk:
    field: spec.template.spec.osDisk.managedDisk.diskEncryptionSet
    bad:
      spec.template.spec.osDisk:
        diffDiskSettings: {option: Local}
        managedDisk: {storageAccountType: Standard_LRS, diskEncryptionSet: {id: keys}}
    good: {spec.template.spec.osDisk.diffDiskSettings: {option: Local}}
  azure-template-disk-size:
    field: spec.template.spec.osDisk.diskSizeGB
    bad: {spec.template.spec.osDisk.diskSizeGB: 4096}
  azure-template-storage-type:
    field: spec.template.spec.osDisk.managedDisk.storageAccountType
    bad: {spec.template.spec.osDisk.managedDisk.storageAccountType: Premium}
    good: {spec.template.spec.osDisk.managedDisk.storageAccountType: Premium_LRS}
  azure-template-disk-caching:
    field: spec.template.spec.dataDisks[0].cachingType
    bad: {spec.template.spec.dataDisks: [{nameSuffix: etcd, diskSizeGB: 256, managedDisk: {storageAccountType: UltraSSD_LRS}, cachingType: ReadWrite}]}
    good: {spec.template.spec.dataDisks: [{nameSuffix: etcd, diskSizeGB: 256, managedDisk: {storageAccountType: UltraSSD_LRS}}]}
  azure-template-disk-name:
    field: spec.template.spec.dataDisks[1].nameSuffix
    bad: {spec.template.spec.dataDisks: [{nameSuffix: data, diskSizeGB: 64}, {nameSuffix: data, diskSizeGB: 64}]}
    good: {spec.template.spec.dataDisks: [{nameSuffix: data, diskSizeGB: 64}, {nameSuffix: logs, diskSizeGB: 64}]}
  azure-template-disk-lun:
    field: spec.template.spec.dataDisks[0].lun
    bad: {spec.template.spec.dataDisks: [{nameSuffix: data, diskSizeGB: 64, lun: 64}]}
    good: {spec.template.spec.dataDisks: [{nameSuffix: data, diskSizeGB: 64, lun: 63}]}
  azure-template-confidential-vm:
    field: spec.template.spec.securityProfile.uefiSettings.vTpmEnabled
    bad:
      spec.template.spec.osDisk.managedDisk: &confidential {storageAccountType: Premium_LRS, securityProfile: {securityEncryptionType: VMGuestStateOnly}}
      spec.template.spec.securityProfile: {securityType: ConfidentialVM}
    good:
      spec.template.spec.osDisk.managedDisk: *confidential
      spec.template.spec.securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true}}
  azure-template-ssh-key:
    field: spec.template.spec.sshPublicKey
    bad: {spec.template.spec.sshPublicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f}
    good: {spec.template.spec.sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFBQkFnTUVCUVlIQ0FrS0N3d05EZzhRRVJJVEZCVVdGeGdaR2hzY0hSNGYK}
  azure-template-blank-ssh-key:
    field: spec.template.spec.sshPublicKey
    bad: {spec.template.spec.sshPublicKey: ""}
  azure-template-identity-role:
    field: spec.template.spec.systemAssignedIdentityRole.scope
    bad: {spec.template.spec: {identity: SystemAssigned, systemAssignedIdentityRole: {definitionID: reader}}}
    good: {spec.template.spec: {identity: SystemAssigned, systemAssignedIdentityRole: {definitionID: reader, scope: /subscriptions/lab}}}
  azure-template-private-addresses:
    field: spec.template.spec.networkInterfaces[0].privateIPConfigs
    bad: {spec.template.spec.networkInterfaces: [{subnetName: nodes, privateIPConfigs: -1}]}
    good: {spec.template.spec.networkInterfaces: [{subnetName: nodes, privateIPConfigs: 1}]}
  azure-template-deprecated-network:
    field: spec.template.spec.networkInterfaces
    bad: {spec.template.spec: {acceleratedNetworking: true, networkInterfaces: [{subnetName: nodes}]}}
    good: {spec.template.spec.networkInterfaces: [{subnetName: nodes, acceleratedNetworking: true}]}
  azure-template-boot-diagnostics:
    field: spec.template.spec.diagnostics.boot.userManaged.storageAccountURI
    bad: {spec.template.spec.diagnostics.boot.storageAccountType: UserManaged}
    good: {spec.template.spec.diagnostics.boot.storageAccountType: Managed}
  azure-template-extensions:
    field: spec.template.spec.vmExtensions
    bad:
      spec.template.spec.vmExtensions: &extensions [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: "2.1"}]
      spec.template.spec.disableExtensionOperations: true
    good: {spec.template.spec.vmExtensions: *extensions}
