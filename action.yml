name: nodegate plan
description: Says what a pull request does to machines, and fails if it is denied, lacks consent or wipes too many.
inputs:
  paths:
    description: Files and folders of manifests, one on each line.
    default: .
  base:
    description: >-
      The commit to compare with, which the checkout must have. By default, the one to which the
      checkout adds the pull request.
    default: ""
  require-consent:
    description: Fail only if a wipe, or a change that cannot be followed, lacks consent.
    default: "false"
  max-wipes:
    description: >-
      The most machines that may be wiped, with consent or without. Empty for any number. `auto` is
      0, or any number with `require-consent`.
    default: auto
  offline:
    description: Fetch no remote chart or base.
    default: "false"
  strict:
    description: Also fail on warnings, and on what could not be checked.
    default: "false"
  token:
    description: Used to comment on the pull request. Empty for no comment.
    default: ${{ github.token }}
runs:
  using: composite
  # Values reach the scripts only as variables, so that the shell never reads them as commands.
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install"'
    - id: plan
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        REQUIRE_CONSENT: ${{ inputs.require-consent }}
        MAX_WIPES: ${{ inputs.max-wipes }}
        OFFLINE: ${{ inputs.offline }}
        STRICT: ${{ inputs.strict }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        TARGET_BRANCH: ${{ github.event.pull_request.base.ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/plan"'
    - if: ${{ !cancelled() }}
      shell: bash
      env:
        PLAN: ${{ steps.plan.outputs.file }}
        PATHS: ${{ inputs.paths }}
        MATRIX: ${{ toJSON(matrix) }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action/comment"'
