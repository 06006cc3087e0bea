"""A skill to add, and what it looks like once added."""

import nested_skills as ns

TEXT = b"\xef\xbb\xbf---\r\nname: tidy\r\ndescription: Tidies up.\r\n---\r\nFirst, sweep.\r\n"
FILES = {"SKILL.md": TEXT, "assets/logo.bin": bytes(range(256)), "run.sh": b"#!/bin/sh\n"}


def add(source, root, **options):
    return ns.add_skill(source, root=root, confirm=lambda _: True, **options)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
