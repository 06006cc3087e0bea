"""An agent loop with nested skills, for any chat API."""

import nested_skills as ns

SKILL_TOOLS = {
    "load_skill": "Load the instructions of the skill called `name`, before a task that fits its description.",
    "search_skills": "Find the skills that fit `query`, those that are not listed too.",
}


def run(chat, tools, root, task, ask_user):
    """`chat(system, tools, messages)` asks your model, and returns its text and its calls as (id, tool, arguments).

    `tools` maps the names of your own tools to functions. `ask_user(question)` returns whether the user agrees.
    """
    driver = ns.Driver(ns.Session(root))
    described = {name: tool.__doc__ for name, tool in tools.items()} | SKILL_TOOLS
    messages = [{"role": "user", "content": f"{task}\n\n{driver.user_message(task)}".strip()}]
    while True:
        text, calls = chat(driver.instructions(), described, messages)
        messages.append({"role": "assistant", "content": text, "calls": calls})
        if not calls:
            return text
        for call_id, tool, arguments in calls:
            try:
                result = call(driver, tools, tool, arguments, ask_user)
            except (ns.SkillError, OSError) as error:
                result = f"Error: {error}"
            messages.append({"role": "tool", "call_id": call_id, "content": result})


def call(driver, tools, tool, arguments, ask_user):
    verdict = driver.before_tool(tool, arguments)
    if verdict.action == "deny" or (verdict.action == "ask" and not ask_user(verdict.reason)):
        return f"Not run. {verdict.reason}"
    if tool == "load_skill":
        return driver.load(arguments["name"], agreed=True)
    if tool == "search_skills":
        return driver.search(arguments["query"])
    result = tools[tool](**arguments)
    news = driver.after_tool(tool, arguments)
    return f"{result}\n\n{news.text}" if news else result
