"""Converts network_data.json to netplan as cloud-init does at boot, and applies none of it.

Standard input is a JSON list of documents, as text. Standard output has netplan's `network` for each.
"""

import json
import sys
from typing import Any

import yaml
from cloudinit import net
from cloudinit.net import netplan, network_state
from cloudinit.sources.helpers.openstack import convert_net_json


def convert(text: str) -> Any:
    state = network_state.parse_net_config_data(
        convert_net_json(json.loads(text), known_macs={}), skip_broken=False
    )
    renderer = netplan.Renderer({"features": []})
    return yaml.safe_load(renderer._render_content(state))["network"]


def main() -> None:
    # The interfaces of the machine that runs the test have no part in it.
    net.get_ib_hwaddrs_by_interface = dict
    json.dump([convert(text) for text in json.load(sys.stdin.buffer)], sys.stdout)


if __name__ == "__main__":
    main()
