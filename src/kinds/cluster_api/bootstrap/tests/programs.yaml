# Run by checks.rs, which explains the keys.
- finds: warn containerd-restart files[0].path
  says: restarts
  bad: {files: [{path: /etc/containerd/a.toml, content: "[debug]"}]}
  mend: {preKubeadmCommands: [systemctl restart containerd]}
- finds: warn containerd-mirror files[0].content
  says: override_path
  bad: {files: [{path: /etc/containerd/certs.d/a/hosts.toml, content: "[host.'https://a.example.test/v2/b']"}]}
  mend: {files: [{path: /etc/containerd/certs.d/a/hosts.toml, content: "[host.'https://a.example.test/v2/b']\noverride_path = true"}]}
- finds: warn containerd-mirror files[0].content
  says: has both
  bad: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/a.toml, content: "config_path = '/a'\n[a.registry.mirrors]"}]}
  mend: {files: [{path: /etc/containerd/a.toml, content: "config_path = '/a'\n# [a.registry.mirrors]"}]}
- finds: warn containerd-plugin files[0].content
  says: in full
  bad: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/a.toml, content: "version = 2\n[plugins.cri]"}]}
  mend: {files: [{path: /etc/containerd/a.toml, content: "version = 2\n[plugins.'io.containerd.grpc.v1.cri']"}]}
- finds: warn containerd-cgroups KUBELET[cgroup-driver]
  says: is cgroupfs
  bad: {preKubeadmCommands: [systemctl restart containerd], KUBELET: {cgroup-driver: cgroupfs}, files: [{path: /etc/containerd/config.toml, content: "SystemdCgroup = true"}]}
  mend: {KUBELET: {cgroup-driver: systemd}}
- finds: warn containerd-cgroups files[0].content
  says: lacks SystemdCgroup
  bad: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/config.toml, content: "version = 2"}]}
  mend: {files: [{path: /etc/containerd/config.toml, content: "SystemdCgroup = true"}]}
- finds: warn kube-vip-credentials files[0].content
  says: admin.conf
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, volumes: [hostPath: {path: /etc/kubernetes/admin.conf}], containers: [{image: 'kube-vip', env: []}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, volumes: [hostPath: {path: /etc/kubernetes/super-admin.conf}], containers: [{image: 'kube-vip', env: []}]}}"}]}
- finds: warn kube-vip files[0].content
  says: hostNetwork
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: false, containers: [{image: 'kube-vip', env: []}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', env: []}]}}"}]}
- finds: warn kube-vip files[0].content
  says: enables neither
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', args: [manager], env: []}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', args: [manager], env: [{name: cp_enable, value: 'true'}]}]}}"}]}
- finds: warn kube-vip files[0].content
  says: called vip_subnet
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip:v0.9.0', env: [{name: vip_cidr, value: '32'}]}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip:v0.8.10', env: [{name: vip_cidr, value: '32'}]}]}}"}]}
- finds: warn kube-vip files[0].content
  says: another port than 6443
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', env: [{name: cp_enable, value: 'true'}, {name: port, value: '443'}]}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', env: [{name: cp_enable, value: 'true'}, {name: port, value: '443'}, {name: lb_enable, value: 'true'}]}]}}"}]}
- finds: warn kube-vip files[0].content
  says: an interface
  machine: {network: {devices: [deviceName: ens160, networkName: b]}}
  bad: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', env: [{name: vip_interface, value: 'ens192'}]}]}}"}]}
  mend: {files: [{path: /a, content: "{kind: Pod, spec: {hostNetwork: true, containers: [{image: 'kube-vip', env: [{name: vip_interface, value: 'eth1'}]}]}}"}]}
