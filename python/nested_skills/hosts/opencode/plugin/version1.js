// The hooks of opencode 1.
import { isMainThread } from "node:worker_threads"
import { SEARCH_TOOL, SKILL_TOOL, bridge } from "./bridge.js"

const data = async (call) => (await call).data
const markOf = (part) => (part.state ?? part).metadata?.nestedSkills

export async function server({ client, directory }, options) {
  // Listed both globally and in the project, the later copy takes over, with its options over the earlier one's.
  const copies = (globalThis[Symbol.for("nested-skills")] ??= new WeakMap())
  const earlier = copies.get(client)
  for (const name in earlier?.hooks) delete earlier.hooks[name]
  options = { ...earlier?.options, ...options }

  let found = {}, added = {}, natives
  const toast = (body) => body && client.tui.showToast({ body }).catch(() => {})
  // The full-screen interface runs plugins in a worker, whose stderr would be drawn over the screen.
  const print = (line) =>
    isMainThread
      ? console.error(`nested-skills: ${line}`)
      : client.app.log({ body: { service: "nested-skills", level: "info", message: line } }).catch(() => {})

  async function history(id) {
    const [info, messages, agents] = await Promise.all([
      data(client.session.get({ path: { id } })),
      data(client.session.messages({ path: { id } })),
      data(client.app.agents()),
    ])
    return {
      info,
      messages: messages.map(({ info: { role, agent, summary, finish, error }, parts }) => {
        const marks = parts.map(markOf).filter(Boolean)
        return { role, agent, marks, summary: summary === true && Boolean(finish) && !error }
      }),
      agents: agents.map(({ name, permission }) => ({ name, permission })),
    }
  }

  const skills = () => (natives ??= data(client._client.get({ url: "/skill" })))
  const python = bridge({ options, print, history, skills, start: () => ({ directory, config: found }) })

  /** A toast replaces the one before it, so notices come last. `opencode run` shows none, so they are printed too. */
  function show(result) {
    toast(result?.toast)
    if (result?.attached) print(result.attached)
    const message = python.notices()
    if (message) {
      toast({ title: "nested-skills", message, variant: "warning", duration: 15000 })
      print(message)
    }
    return result
  }
  const ask = async (method, params) => show(await python.ask(method, params))

  const hooks = {
    tool: {
      skill: {
        description: SKILL_TOOL,
        args: { name: { type: "string", description: "The skill's name" } },
        execute: ({ name }, context) => python.load(context.sessionID, name, (question) => context.ask(question)),
      },
      search_skills: {
        description: SEARCH_TOOL,
        args: { query: { type: "string", description: "Words about the task" } },
        execute: ({ query }, context) => python.search(context.sessionID, query),
      },
    },

    async config(config) {
      const commands = Object.keys(config.command ?? {})
      found = structuredClone({ commands, paths: config.skills?.paths, permission: config.permission })
      added = await python.start()
      if (!added.commands) return
      python.send("opencode.describe") // Not awaited: Python makes the scope table while opencode goes on starting.
      const { template } = added
      const ours = Object.entries(added.commands).map(([name, description]) => [name, { description, template }])
      config.command = { ...config.command, ...Object.fromEntries(ours) }
      config.skills = { ...config.skills, paths: [...(found.paths ?? []), ...added.paths] }
      config.permission = { ...config.permission, ...added.permission }
    },

    async "tool.definition"({ toolID }, output) {
      if (toolID === "bash") python.noteShell(output.description)
      if (toolID !== "skill") return
      output.description = [SKILL_TOOL, (await ask("opencode.describe"))?.text].filter(Boolean).join("\n\n")
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID) return
      const { texts } = show(await python.system({ conversation: sessionID, texts: system }))
      system.splice(0, system.length, ...texts)
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const sent = parts.map((part) => {
        const url = part.url?.startsWith("file:") ? part.url : undefined
        return { url, text: part.text, synthetic: part.synthetic, mark: markOf(part) }
      })
      const result = await ask("opencode.message", { conversation: sessionID, agent: message.agent, parts: sent })
      for (const { text, mark } of result?.parts ?? []) {
        // opencode orders parts by id.
        const id = `${parts.map((part) => part.id).sort().at(-1)}n`
        const metadata = { nestedSkills: mark }
        parts.push({ id, messageID: message.id, sessionID, type: "text", synthetic: true, text, metadata })
      }
    },

    async "command.execute.before"({ command, sessionID, arguments: words }, { parts }) {
      const typed = parts.find((part) => part.type === "text")
      if (!typed || !Object.hasOwn(added.commands ?? {}, command)) return
      const result = await ask("opencode.command", { conversation: sessionID, name: command, arguments: words })
      if (!result) return
      typed.text = result.typed
      parts.push({ type: "text", synthetic: true, text: result.text, metadata: { nestedSkills: result.mark } })
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      await python.check(sessionID, tool, args)
    },

    async "tool.execute.after"({ tool, sessionID, args }, output) {
      const result = output && show(await python.after(sessionID, tool, args))
      if (!result?.text) return
      if (typeof output.output === "string") output.output += `\n\n${result.text}`
      else output.content?.push({ type: "text", text: result.text })
      output.metadata = { ...output.metadata, nestedSkills: result.mark }
    },

    async event({ event: { type, properties } }) {
      const conversation = properties?.sessionID
      if (type === "session.compacted") await ask("compacted", { conversation })
      // After an undo the conversation is opened again, from what is left of its history.
      if (type === "session.deleted" || type === "message.removed") await python.send("end", { conversation })
    },

    dispose: python.close,
  }
  copies.set(client, { hooks, options })
  return hooks
}
