name: nodegate plan
description: Says what a pull request does to machines, and fails if it is denied or wipes too many.
inputs:
  paths:
    description: Files and folders of manifests, one on each line.
    default: .
  base:
    description: The commit to compare with. The checkout must have it.
    default: ${{ github.event.pull_request.base.sha }}
  max-wipes:
    description: The most machines that may be wiped. Empty for any number.
    default: "0"
  token:
    description: Used to comment on the pull request. Empty for no comment.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: bash
      run: command -v nodegate || cargo install --locked --quiet --path "$GITHUB_ACTION_PATH"
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        MAX_WIPES: ${{ inputs.max-wipes }}
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/scripts/publish-plan"'
