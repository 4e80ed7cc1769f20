"""Reads user data as cloud-init does at boot, and applies none of it.

Standard input is {"instance_data": {...}, "payloads": [TEXT, ...]}. Standard output has, for each
payload, {"config": ...} if it is a cloud-config that passes the schema, {"text": ...} if it is
something else, or {"error": CLASS, "detail": ...}.
"""

import json
import logging
import sys
import warnings
from typing import Any

import yaml
from cloudinit.config.schema import get_schema, validate_cloudconfig_schema
from cloudinit.handlers.jinja_template import render_jinja_payload
from jinja2 import TemplateSyntaxError

SCHEMA: dict[str, Any] = get_schema()


def read(payload: str, instance_data: dict[str, Any]) -> dict[str, Any]:
    text = payload
    if payload.startswith("## template: jinja\n"):
        text = render_jinja_payload(payload, "user-data", instance_data)
        if text is None:
            raise ValueError("cloud-init dropped the template")
    if not text.startswith("#cloud-config\n"):
        return {"text": text}
    config = yaml.safe_load(text)
    validate_cloudconfig_schema(config, SCHEMA, strict=True)
    return {"config": config}


def answer(payload: str, instance_data: dict[str, Any]) -> dict[str, Any]:
    try:
        return read(payload, instance_data)
    except TemplateSyntaxError as error:  # Newer versions raise a subclass.
        return {"error": "TemplateSyntaxError", "detail": str(error)}
    except Exception as error:
        return {"error": type(error).__name__, "detail": str(error)}


def main() -> None:
    # Many payloads are odd on purpose.
    logging.disable()
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin.buffer)
    json.dump([answer(text, request["instance_data"]) for text in request["payloads"]], sys.stdout)


if __name__ == "__main__":
    main()
