apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: core
spec:
  version: v1.33.4
  replicas: 3
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: core}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        extraArgs:
          # Gone from v1.33 on.
          cloud-provider: external
          # Not mounted into the API server's pod.
          audit-policy-file: /etc/kubernetes/audit.yaml
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          # A kubelet may not give itself a role.
          node-labels: node-role.kubernetes.io/storage=
    preKubeadmCommands:
      # cloud-init takes these braces for Jinja.
      - ctr version --format '{{ .Server }}'
