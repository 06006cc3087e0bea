"""The text of generated SKILL.md files."""

import json
import textwrap
from collections.abc import Iterator
from itertools import count, product
from random import Random

# With its name, location and tags, a catalog entry then costs about 160 o200k tokens.
DESCRIPTION_CHARACTERS = 446

VERBS = (
    "add audit debug deploy design document migrate monitor profile refactor release review secure test tune upgrade"
).split()
TOPICS = (
    "alerts backups dashboards endpoints feature-flags fixtures forms indexes invoices migrations permissions queries "
    "queues rate-limits reports schemas sessions translations webhooks workers"
).split()
SENTENCES = (
    "Use it when a change touches the {topic}, or when someone asks why they behave differently in production.",
    "Covers the naming rules, the order of the steps, and the checks that must pass before a pull request is opened.",
    "Explains how the {topic} depend on the {other}, and which of the two has to change first.",
    "Includes a script that compares the result with the last release and prints what differs.",
    "Do not use it for the {other}, which belong to another team and have a guide of their own.",
    "Lists the mistakes that have caused outages before, with the symptom and the fix for each.",
    "Read it before editing generated code, since the next build overwrites anything changed by hand.",
    "Shows how to run everything locally against sample data, with no access to the staging cluster.",
    "Also applies when the user mentions slow {other}, a failing nightly job, or a rollback.",
    "Says who must approve the change, and what to write in the changelog.",
    "Keeps older clients working for two releases.",
    "Prefer small changes that can be undone.",
    "Ends with a checklist for the reviewer.",
    "Has worked examples for the common cases, from a one-line fix to replacing the {topic} entirely.",
)
EXTRA_KEYS = (
    "license: MIT\n",
    "allowed-tools: Bash(git:*) Read Grep\n",
    "compatibility: Needs git and a container runtime\n",
    'metadata:\n  owner: platform\n  version: "1.4"\n',
    "tags: [workflow, review]\n",
)


def skills(random: Random) -> Iterator[tuple[str, str]]:
    """Yield the name and SKILL.md text of skills for one scope, without end and without repeating a name."""
    pairs = list(product(VERBS, TOPICS))
    random.shuffle(pairs)
    for lap in count(1):
        for verb, topic in pairs:
            name = f"{verb}-{topic}" if lap == 1 else f"{verb}-{topic}-{lap}"
            description = _styled(random, _description(random, verb, topic))
            extras = "".join(random.sample(EXTRA_KEYS, random.choice((0, 0, 0, 1, 1, 2))))
            yield name, f"---\nname: {name}\ndescription: {description}\n{extras}---\n\n{_body(random, name, topic)}"


def _sentences(random: Random, topic: str) -> list[str]:
    words = {"topic": topic.replace("-", " "), "other": random.choice(TOPICS).replace("-", " ")}
    return [sentence.format_map(words) for sentence in random.sample(SENTENCES, len(SENTENCES))]


def _description(random: Random, verb: str, topic: str) -> str:
    text = f"How to {verb} the {topic.replace('-', ' ')} in this package."
    length = DESCRIPTION_CHARACTERS * random.uniform(0.5, 1.5)
    for sentence in _sentences(random, topic):
        if len(text) < length:
            text += " " + sentence
    return text


def _styled(random: Random, description: str) -> str:
    """Write a description in one of YAML's scalar styles, plain being the commonest."""
    style = random.choices(("plain", '"', "'", ">", ">-", "|"), weights=(60, 18, 7, 6, 6, 3))[0]
    if style == "plain":
        return description
    if style == '"':
        return json.dumps(description + ' Trigger: "how do I".')
    if style == "'":
        return f"'{description} It''s short.'"
    return style + "\n" + textwrap.indent(textwrap.fill(description, 100), "  ")


def _body(random: Random, name: str, topic: str) -> str:
    """Return 1 to 16 KB of instructions, so that reading past the frontmatter has its true cost."""
    section = "\n".join(f"- {sentence}" for sentence in _sentences(random, topic))
    steps = range(1, random.choice((1, 2, 3, 3, 5, 8, 13)) + 1)
    return f"# {name}\n" + "".join(f"\n## Step {step}\n\n{section}\n" for step in steps)
