"""`serve`: answer a host's JSON lines until it closes our stdin."""

from __future__ import annotations

import argparse
import sys

from ..hosts.serve.service import Service
from ..hosts.serve.wire import serve


def configure_serve(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The host names the project in its first request. docs/protocol.md describes the protocol."
    parser.add_argument("--opencode", action="store_true", help="add the methods that the opencode plugin calls")


def run_serve(arguments: argparse.Namespace) -> int:
    service = Service()
    if arguments.opencode:
        from ..hosts.opencode.adapter import Adapter

        service.methods |= Adapter(service).methods
    serve(service, sys.stdin.buffer, sys.stdout.buffer)
    return 0
