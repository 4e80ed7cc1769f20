# Refused, with all five mistakes in one answer.
apiVersion: nodegate.io/v1alpha1
kind: HibernationRequest
metadata:
  name: careless
spec:
  target:
    bareMetalHosts:
      selector: {} # would power off every host
  schedules:
    - hibernate: "0 24 * * 1-5" # midnight is hour 0
      resume: "0 8 30 2 *" # there is no 30 February
      timeZone: CEST # an abbreviation, not a zone
  resumeTimeout: 1d # durations have no days
