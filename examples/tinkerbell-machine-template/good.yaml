# Admitted. Neither virtualMediaAction says what kind of media it is, so nodegate adds kind: CD.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: TinkerbellMachineTemplate
metadata:
  name: workers
spec:
  template:
    spec:
      hardwareAffinity:
        required:
          - labelSelector:
              matchLabels:
                role: worker
      bootOptions:
        bootMode: customboot
        custombootConfig:
          preparingActions:
            - powerAction: "off"
            - virtualMediaAction:
                mediaURL: http://192.0.2.10:7171/iso/hook.iso
            - bootDevice:
                device: cdrom
                efiBoot: true
            - powerAction: "on"
          postActions:
            - virtualMediaAction: {} # no URL: eject
