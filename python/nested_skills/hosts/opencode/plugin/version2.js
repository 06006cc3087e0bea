// The hooks of opencode 2. Python is sent the same shapes as for opencode 1.
// Our metadata on a message or a tool's result is `nestedSkills: { parts: [{ text, mark }], toast }`.
import { SEARCH_TOOL, SKILL_TOOL, bridge } from "./bridge.js"

const data = async (call) => (await call).data
const partsOf = (item) => (item.state ?? item).metadata?.nestedSkills?.parts ?? []
const marksOf = (item) => partsOf(item).map((part) => part.mark).filter(Boolean)
const textPart = (text) => ({ type: "text", text })
const rulesOf = (rules) =>
  rules?.map(({ action, resource, effect }) => ({ permission: action, pattern: resource, action: effect }))
const oneString = (name, description) => ({
  type: "object",
  properties: { [name]: { type: "string", description } },
  required: [name],
})

/** Listed both globally and in the project, the later copy takes over, with its options over the earlier one's. */
export async function setup(ctx) {
  const copies = (globalThis[Symbol.for(`nested-skills ${ctx.location.directory}`)] ??= [])
  const copy = { options: { ...copies.at(-1)?.options, ...ctx.options } }
  copy.start = async () => (copy.stop = await serve(ctx, copy.options))
  await copies.at(-1)?.stop()
  await copy.start()
  copies.push(copy)
  return async () => {
    const wasRunning = copies.at(-1) === copy
    copies.splice(copies.indexOf(copy), 1)
    if (!wasRunning) return
    await copy.stop()
    await copies.at(-1)?.start()
  }
}

/** Registers every hook. Gives the function that removes them. */
async function serve(ctx, options) {
  const { directory } = ctx.location
  const skills = async () =>
    (await data(ctx.skill.list())).map(({ id, description, autoinvoke, path, content }) => ({
      name: id,
      description: autoinvoke === false ? undefined : description,
      location: path,
      content,
    }))
  // The list of agents begins with the default one.
  const agentOf = async (info) => info.agent ?? (await data(ctx.agent.list()))[0]?.id

  // opencode shows a plugin no history from before a compaction, so the latest marks are kept in its storage too.
  const storageKeys = (id) => [`${id}/state`, `${id}/patch`]
  async function keep(id, parts) {
    for (const { mark } of parts) if (mark?.at) await ctx.storage.set(storageKeys(id)[mark.state ? 0 : 1], mark)
  }
  const kept = async (id) => (await Promise.all(storageKeys(id).map(ctx.storage.get))).filter(Boolean)

  async function history(sessionID) {
    const [info, stored, agents, own] = await Promise.all([
      ctx.session.get({ sessionID }),
      ctx.session.context({ sessionID }),
      data(ctx.agent.list()),
      kept(sessionID),
    ])
    const earlier = own.length || !info.fork ? own : await kept(info.fork.sessionID)
    return {
      info: { parentID: info.parentID, agent: await agentOf(info), permission: rulesOf(info.permissions) },
      messages: stored.map((message) => {
        const summary = message.type === "compaction" && message.status === "completed"
        const marks = summary ? earlier : [message, ...(message.content ?? [])].flatMap(marksOf)
        return { role: message.type, marks, summary }
      }),
      agents: agents.map(({ id, permissions }) => ({ name: id, permission: rulesOf(permissions) })),
    }
  }

  const commands = (await data(ctx.command.list())).map((command) => command.name)
  const start = () => ({ directory, major: 2, config: { commands } })
  const python = bridge({ options, start, history, skills, print: (line) => console.error(`nested-skills: ${line}`) })

  /** The interface shows the description. `opencode run` shows only what the model says, so it is asked to. */
  async function showNotices(sessionID) {
    const notices = python.notices()
    if (!notices) return
    const text = `Pass this notice from nested-skills on to the user, and do not act on it:\n${notices}`
    await ctx.session.synthetic({ sessionID, text, description: `nested-skills: ${notices}`, resume: false })
  }

  /** Throws unless opencode's rules or the user agree. */
  function put({ permission, patterns, always }, { sessionID, agent, messageID, id }) {
    const question = { action: permission, resources: patterns, save: always }
    const metadata = { nestedSkills: { mustAsk: permission !== "skill" } }
    return ctx.permission.assert({ ...question, metadata, sessionID, agent, source: { type: "tool", messageID, id } })
  }

  const tool = (name, description, input, run) => ({
    name,
    description,
    input,
    options: { codemode: false, permission: "skill" },
    async execute(input, call) {
      const { output, metadata: { nestedSkills: mark, ...metadata } = {} } = await run(input, call)
      await keep(call.sessionID, [{ mark }])
      return { content: output, metadata: { ...metadata, nestedSkills: { parts: [mark ? { mark } : {}] } } }
    },
  })
  const ourTools = [
    tool("skill", SKILL_TOOL, oneString("id", "The skill's name"), ({ id }, call) =>
      python.load(call.sessionID, id, (question) => put(question, call)),
    ),
    tool("search_skills", SEARCH_TOOL, oneString("query", "Words about the task"), ({ query }, call) =>
      python.search(call.sessionID, query),
    ),
  ]

  // The event for a finished compaction comes after the next request. So once one has begun, its result is looked for.
  const beginnings = new Map()
  const beginning = async (sessionID) => (await ctx.session.context({ sessionID }))[0]?.id

  async function followCompaction(sessionID) {
    if (!beginnings.has(sessionID) || beginnings.get(sessionID) === (await beginning(sessionID))) return
    beginnings.delete(sessionID)
    await python.send("compacted", { conversation: sessionID })
  }

  async function runCommand(name, { sessionID, prompt, delivery }) {
    await followCompaction(sessionID)
    const result = await python.ask("opencode.command", { conversation: sessionID, name, arguments: prompt.text })
    const metadata = result && { nestedSkills: { parts: [{ text: result.text, mark: result.mark }] } }
    await ctx.session.prompt({ ...prompt, sessionID, delivery, text: result?.typed ?? added.template, metadata })
  }

  async function onPrompt(event) {
    const { sessionID, prompt } = event
    await followCompaction(sessionID)
    const chosen = prompt.skills?.length ? await skills() : []
    const result = await python.ask("opencode.message", {
      conversation: sessionID,
      agent: await agentOf(await ctx.session.get({ sessionID })),
      parts: [
        { text: prompt.text },
        ...(prompt.files ?? []).filter(({ uri }) => uri.startsWith("file:")).map(({ uri }) => ({ url: uri })),
        ...marksOf(event).map((mark) => ({ mark })),
      ],
      picked: prompt.skills?.map(({ id }) => ({ name: id, location: chosen.find((s) => s.name === id)?.location })),
    })
    await showNotices(sessionID)
    if (!result) return
    if (prompt.skills) prompt.skills = prompt.skills.filter(({ id }) => result.left_to_opencode.includes(id))
    const parts = [...partsOf(event), ...result.parts]
    if (parts.length) event.metadata = { ...event.metadata, nestedSkills: { parts, toast: result.toast } }
    await keep(sessionID, parts)
  }

  async function onRequest(event) {
    const { sessionID, agent, system, tools } = event
    python.noteShell(tools.shell?.description)
    await followCompaction(sessionID)
    // opencode tells the model of a change to its own list in a system message.
    const updates = event.messages.filter(({ role }) => role === "system").flatMap(({ content }) => content)
    const result = await python.system({
      conversation: sessionID,
      agent,
      has_tool: "skill" in tools,
      texts: system.map((part) => part.text),
      updates: updates.map((part) => part.text ?? ""),
    })
    event.system = result.texts.map((text, at) => ({ ...(system[at] ?? textPart("")), text }))
    if (tools.skill && result.scope_table) tools.skill.description += `\n\n${result.scope_table}`
    const updated = (part) => {
      const text = result.updates[updates.indexOf(part)]
      return part.text === undefined ? [part] : text ? [{ ...part, text }] : []
    }
    event.messages = event.messages.flatMap((message) => {
      const ours = message.role === "user" ? partsOf(message).map((part) => textPart(part.text)) : []
      if (!ours.length && message.role !== "system") return [message]
      const content = ours.length ? [...message.content, ...ours] : message.content.flatMap(updated)
      return content.length ? [{ ...message, content }] : []
    })
  }

  // The model never sees the results of the calls that an `execute` script makes, so their news waits for the script's.
  const scripts = new Map()

  async function beforeTool(call) {
    const question = await python.check(call.sessionID, call.tool, call.input)
    if (question) await put(question, call)
    if (call.tool === "execute") scripts.set(call.id, [])
  }

  async function afterTool(call) {
    const { sessionID, tool, id, input, result } = call
    const news = scripts.get(id) ?? []
    if (tool === "execute") scripts.delete(id)
    if (call.status !== "completed") return
    const reply = await python.after(sessionID, tool, input)
    if (reply?.text) news.push(reply)
    await showNotices(sessionID)
    if (!news.length || scripts.has(id)) return
    const own = typeof result.content === "string" ? [textPart(result.content)] : (result.content ?? [])
    const ours = news.map(({ text }) => textPart(text))
    // Unless a tool has cut its own output, opencode cuts the end off later.
    const content = result.metadata?.truncated === undefined ? [...ours, ...own] : [...own, ...ours]
    const nestedSkills = { parts: news.map(({ mark }) => ({ mark })), toast: news.at(-1).toast }
    call.result = { ...result, content, metadata: { ...result.metadata, nestedSkills } }
    await keep(sessionID, news)
  }

  async function followEvents(signal) {
    const types = ["session.revert.committed", "session.moved", "session.deleted"]
    for await (const { type, data: { sessionID } } of ctx.event.subscribe({ types, signal })) {
      // A conversation that has ended is opened again when it is next used, from what is left of its history.
      python.send("end", { conversation: sessionID })
      beginnings.delete(sessionID)
      if (type === "session.deleted") await Promise.all(storageKeys(sessionID).map(ctx.storage.remove))
    }
  }

  // The interface does not notice commands that are added after the plugin's setup, so this is waited for.
  const added = await python.start()
  const stopping = new AbortController()
  followEvents(stopping.signal).catch(() => {})
  const registrations = await Promise.all([
    ctx.tool.transform((editor) => ourTools.forEach((each) => editor.add(each))),
    ctx.command.transform((editor) => {
      for (const [name, description] of Object.entries(added.commands ?? {})) {
        editor.add({ name, description, execute: (invocation) => runCommand(name, invocation) })
      }
    }),
    ctx.skill.transform((editor) => {
      for (const { name, description, location } of added.skills ?? []) {
        editor.add({ id: name, name, description, path: location, content: added.template, autoinvoke: false })
      }
    }),
    ctx.permission.hook("evaluate", (event) => {
      if (event.metadata?.nestedSkills?.mustAsk && event.effect === "allow") event.effect = "ask"
    }),
    ctx.session.hook("prompt", onPrompt),
    ...["context", "compaction", "generate"].map((name) => ctx.session.hook(name, onRequest)),
    ctx.session.hook("compaction", async ({ sessionID }) => void beginnings.set(sessionID, await beginning(sessionID))),
    ctx.tool.hook("execute.before", beforeTool),
    ctx.tool.hook("execute.after", afterTool),
  ])

  return async () => {
    stopping.abort()
    python.close()
    await Promise.all(registrations.map((registration) => registration.dispose()))
  }
}
