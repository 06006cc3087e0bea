"""An agent loop with nested skills, for any chat API."""

import nested_skills as ns

TOOLS = {
    "read_file": "Read the file at `path`, relative to the project's root.",
    "load_skill": "Load the instructions of the skill called `name`, before a task that fits its description.",
}


def run(chat, root, task):
    """`chat(system, tools, messages)` asks your model, and returns its text and its calls as (id, tool, arguments)."""
    session = ns.Session(root)
    messages = [{"role": "user", "content": session.expand(task)}]
    while True:
        text, calls = chat(session.catalog(), TOOLS, messages)
        messages.append({"role": "assistant", "content": text, "calls": calls})
        if not calls:
            return text
        for call_id, tool, arguments in calls:
            try:
                result = session.load(arguments["name"]) if tool == "load_skill" else read(session, arguments["path"])
            except (ns.SkillError, OSError, ValueError, KeyError) as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "call_id": call_id, "content": result})


def read(session, path):
    if session.index.locate(path) is None:
        raise PermissionError(f"{path} is outside the project")
    text = (session.index.root / path).read_text(encoding="utf-8")
    news = session.touch(path)
    return f"{text}\n\n{news.text}" if news else text
