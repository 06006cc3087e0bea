"""Runs each task under three arms, in a pool of processes, and prints the tokens and loads of each arm.

The model is a script, so this runs offline. Put your own in place of `scripted_model`.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nested_skills as ns

ARMS = {"no skills": {"permissions": {"*": "deny"}}, "all listed": {"mode": "all"}, "gated": {}}
TASKS = [
    {"message": "Add a column to orders.", "file": "packages/api/src/handler.ts", "skill": "db-migrations"},
    {"message": "Add a date picker.", "file": "packages/web/src/app.tsx", "skill": "components"},
]


def scripted_model(task, prompt):
    """Reads the task's file, and loads the task's skill if it has been told of it. `None` ends the conversation."""
    if "Result of read_file" not in prompt:
        return "read_file", {"path": task["file"]}
    if "Result of load_skill" not in prompt and re.search(rf"^- {task['skill']}\b", prompt, re.MULTILINE):
        return "load_skill", {"name": task["skill"]}
    return None


def run(index, options, task):
    """The input tokens of all the requests of one conversation, and its events."""
    events = []
    driver = ns.Driver(ns.Session(index, live=False, on_event=events.append, **options))
    tools = {tool.__name__: tool for tool in driver.skill_tools()}
    prompt = f"{driver.instructions()}\n\n{task['message']}\n\n{driver.user_message(task['message'])}"
    tokens = ns.count_tokens(prompt)
    while call := scripted_model(task, prompt):
        tool, arguments = call
        result = tools[tool](**arguments) if tool in tools else "(the file's text)"
        news = driver.after_tool(tool, arguments)
        prompt += f"\n\nResult of {tool}:\n{result}\n\n{news.text if news else ''}"
        tokens += ns.count_tokens(prompt)
    return tokens, [event.to_json() for event in events]


def main(root):
    # This index holds its bodies, so every process has the same skills, whatever an agent does to the checkout.
    index = ns.Session(root, live=False).index
    with ProcessPoolExecutor() as pool:
        runs = {arm: [pool.submit(run, index, options, task) for task in TASKS] for arm, options in ARMS.items()}
    for arm, futures in runs.items():
        tokens, events = zip(*(future.result() for future in futures), strict=True)
        loads = [event["skill"] for each in events for event in each if event["kind"] == "loaded"]
        print(f"{arm:<10} {sum(tokens):>7,} tokens, loaded: {', '.join(loads) or 'nothing'}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "monorepo")
