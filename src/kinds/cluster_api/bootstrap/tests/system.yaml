# Run by checks.rs, which explains the keys.
- finds: warn bootstrap-format format
  says: runs no cloud-init
  machine: {template: flatcar}
  bad: {format: cloud-config}
  mend: {format: ignition}
- finds: warn bootstrap-format format
  says: image runs cloud-init
  machine: {template: ubuntu-2404}
  bad: {format: ignition}
  mend: {format: cloud-config}
- finds: warn bootstrap-format format
  says: settings for Ignition
  bad: {ignition.containerLinuxConfig.strict: true}
  mend: {format: ignition}
- finds: warn file-path files[0].path
  says: where to write
  bad: {files: [{content: a}]}
  mend: {files: [{path: /a}]}
- finds: warn file-path files[0].path
  says: NUL
  bad: {files: [{path: "/a\0"}]}
  mend: {files: [{path: /a}]}
- finds: warn file-path files[0].path
  says: absolute
  bad: {files: [{path: a}]}
  mend: {files: [{path: /a}]}
- finds: warn file-path files[0].path
  says: not a directory
  bad: {files: [{path: /a/}]}
  mend: {files: [{path: /a}]}
- finds: warn file-path-parent files[0].path
  says: go through
  bad: {files: [{path: /a/../b}]}
  mend: {files: [{path: /b}]}
- finds: warn file-duplicate files[1].path
  says: earlier file
  bad: {files: [path: /a, path: //a]}
  mend: {files: [path: /a, path: /b]}
- finds: warn file-owner files[0].owner
  says: USER or
  bad: {files: [{path: /a, owner: "a:b:c"}]}
  mend: {files: [{path: /a, owner: "a:b"}]}
- finds: deny file-content files[0].contentFrom
  says: beside content
  bad: {files: [{path: /a, content: a, contentFrom: {secret: {name: a, key: a}}}]}
  mend: {files: [{path: /a, content: a}]}
- finds: deny file-encoding files[0].encoding
  says: one of
  bad: {files: [{path: /a, encoding: b64}]}
  mend: {files: [{path: /a, encoding: base64}]}
- finds: deny file-encoding files[0].content
  says: gzip data
  bad: {files: [{path: /a, encoding: gzip, content: a}]}
  mend: {files: [{path: /a, content: a}]}
- finds: deny file-encoding files[0].content
  says: must be base64
  bad: {files: [{path: /a, encoding: base64, content: a}]}
  mend: {files: [{path: /a, encoding: base64, content: YQ==}]}
- finds: warn file-permissions files[0].permissions
  says: octal
  bad: {files: [{path: /a, permissions: rw}]}
  mend: {files: [{path: /a, permissions: "0600"}]}
- finds: warn file-key-readable files[0].permissions
  says: private key
  bad: {files: [{path: /a, content: "-----BEGIN OPENSSH PRIVATE KEY-----"}]}
  mend: {files: [{path: /a, content: "-----BEGIN OPENSSH PRIVATE KEY-----", permissions: "0600"}]}
- finds: deny user-name users[0].name
  says: login name
  bad: {users: [{gecos: a}]}
  mend: {users: [{name: ops}]}
- finds: deny user-name users[0].name
  says: white space
  bad: {users: [{name: a b}]}
  mend: {users: [{name: ops}]}
- finds: deny user-name users[0].name
  says: start with
  bad: {users: [{name: -a}]}
  mend: {users: [{name: ops}]}
- finds: warn user-name users[0].name
  says: longer
  bad: {users: [{name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}]}
  mend: {users: [{name: ops}]}
- finds: warn user-duplicate users[1].name
  says: earlier user
  bad: {users: [name: a, name: a]}
  mend: {users: [name: a, name: b]}
- finds: warn user-path users[0].shell
  says: absolute
  bad: {users: [{name: a, shell: bash}]}
  mend: {users: [{name: a, shell: /bin/bash}]}
- finds: warn user-gecos users[0].gecos
  says: line break
  bad: {users: [{name: a, gecos: "a:b"}]}
  mend: {users: [{name: a, gecos: a b}]}
- finds: warn user-sudo users[0].sudo
  says: sudoers
  bad: {users: [{name: a, sudo: ALL}]}
  mend: {users: [{name: a, sudo: ALL=(ALL) ALL}]}
- finds: deny user-password users[0].passwdFrom
  says: beside passwd
  bad: {users: [{name: a, passwd: a, passwdFrom: {secret: {name: a, key: a}}}]}
  mend: {users: [{name: a}]}
- finds: warn user-password-hash users[0].passwd
  says: a hash
  bad: {users: [{name: a, passwd: a, lockPassword: false}]}
  mend: {users: [{name: a, passwd: $1$salt$aaaaaaaaaaaaaaaaaaaaaa, lockPassword: false}]}
- finds: warn user-password-locked users[0].passwd
  says: locked
  bad: {users: [{name: a, passwd: "${HASH}"}]}
  mend: {format: ignition}
- finds: deny ssh-private-key users[0].sshAuthorizedKeys[0]
  says: not a private
  bad: {users: [{name: a, sshAuthorizedKeys: ["-----BEGIN OPENSSH PRIVATE KEY-----"]}]}
  mend: {users: [{name: a}]}
- finds: warn ssh-public-key users[0].sshAuthorizedKeys[1]
  says: authorized_keys
  bad: {users: [{name: a, sshAuthorizedKeys: ["", a]}]}
  mend: {users: [{name: a, sshAuthorizedKeys: [""]}]}
- finds: warn ntp-server ntp.servers[0]
  says: host name
  bad: {ntp.servers: [a.example.test iburst]}
  mend: {ntp.servers: [a.example.test]}
- finds: deny bootstrap-yaml files[0].content
  says: indent
  bad: {files: [{path: /a, content: "  a\n${B}"}]}
  mend: {files: [{path: /a, content: "a\n  ${B}"}]}
- finds: deny bootstrap-yaml files[0].path
  says: breaks the YAML
  bad: {files: [{path: "/a: b"}]}
  mend: {files: [{path: "/a:b"}]}
- finds: warn bootstrap-yaml users[0].gecos
  says: changes its meaning
  bad: {users: [{name: a, gecos: "rack #4"}]}
  mend: {users: [{name: a, gecos: rack 4}]}
- finds: warn bootstrap-file-owner files[0].owner
  says: does not exist yet
  bad: {files: [{path: /a, owner: ops}], preKubeadmCommands: [useradd ops]}
  mend: {bootCommands: [useradd ops]}
- finds: warn bootstrap-file-hidden files[0].path
  says: hidden by a disk
  bad: {files: [path: /data/a], mounts: [[/dev/sdb, /data]]}
  mend: {files: [path: /database/a]}
- finds: warn bootstrap-file-overwritten files[0].path
  says: by kubeadm
  bad: {files: [path: /var/lib/kubelet/config.yaml]}
  mend: {preKubeadmCommands: [cp /var/lib/kubelet/config.yaml /a]}
- finds: warn bootstrap-command-exit preKubeadmCommands[0]
  says: ends the script
  bad: {preKubeadmCommands: [exit 1]}
  mend: {preKubeadmCommands: ["if false; then", exit 1, fi]}
- finds: warn bootstrap-command-bash postKubeadmCommands[0]
  says: needs bash
  machine: {template: ubuntu-2404}
  bad: {postKubeadmCommands: [set -o pipefail]}
  mend: {postKubeadmCommands: [set -e]}
- finds: warn bootstrap-command-permissions preKubeadmCommands[0]
  says: not executable
  bad: {files: [path: /a], preKubeadmCommands: [/a now]}
  mend: {files: [{path: /a, permissions: "0755"}]}
- finds: warn bootstrap-variable NODE.name
  says: Ignition does not
  bad: {format: ignition, NODE.name: "{{ v1.local_hostname }}"}
  mend: {format: cloud-config}
- finds: warn bootstrap-variable files[0].content
  says: is encoded
  bad: {files: [{path: /a, encoding: base64, content: e3sgdjEucmVnaW9uIH19}]}
  mend: {files: [{path: /a, content: "{{ v1.region }}"}]}
- finds: deny jinja-syntax bootCommands[0]
  says: valid Jinja
  bad: {bootCommands: ['echo {{ .Name }}']}
  mend: {bootCommands: ['echo {% raw %}{{ .Name }}{% endraw %}']}
- finds: deny jinja-syntax bootCommands[0]
  says: double quotes
  bad: {bootCommands: ['echo {{ ds.meta_data["hostname"] }}']}
  mend: {bootCommands: ['echo {{ ds.meta_data[''hostname''] }}']}
- finds: deny jinja-syntax bootCommands[0]
  says: subtraction
  bad: {bootCommands: ['echo {{ ds.meta_data.local-hostname }}']}
  mend: {bootCommands: ['echo {{ ds.meta_data.local_hostname }}']}
- finds: warn bootstrap-variable bootCommands[0]
  says: not given
  bad: {bootCommands: ['echo {{ ds.meta_data.uuid }}']}
  mend: {bootCommands: ['echo {{ ds.meta_data.uuid | default(1) }}']}
- finds: warn bootstrap-variable bootCommands[0]
  says: does not know
  bad: {bootCommands: ['echo {{ host }}']}
  mend: {bootCommands: ['echo {{ local_hostname }}']}
- finds: deny jinja-syntax users[0].gecos
  says: valid Jinja
  bad: {users: [{name: a, gecos: "{{ .Name }}"}]}
  mend: {users: [name: a]}
- finds: warn bootstrap-disk mounts[0][0]
  says: none of the filesystems
  bad: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: ext4, label: data, overwrite: true}], mounts: [[LABEL=other, /data]]}
  mend: {mounts: [[LABEL=data, /data]]}
- finds: warn bootstrap-disk mounts[0][0]
  says: needs LABEL=
  bad: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: ext4, label: data, overwrite: true}], mounts: [[data, /data]]}
  mend: {mounts: [[LABEL=data, /data]]}
- finds: warn bootstrap-disk diskSetup.filesystems[0].label
  says: 12 bytes
  bad: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: xfs, label: container-data}]}
  mend: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: ext4, label: container-data}]}
- finds: deny bootstrap-disk mounts[0][1]
  says: lost+found
  bad: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: ext4, label: data, overwrite: true}], mounts: [[LABEL=data, /var/lib/etcd]]}
  mend: {clusterConfiguration.etcd.local.dataDir: /var/lib/etcd/data}
