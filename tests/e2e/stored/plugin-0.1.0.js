// The nested-skills plugin for opencode. `nested-skills install opencode` copies it; edits to the copy are lost.
// It decides nothing: each hook is passed to `nested-skills serve`, and the answer is applied.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { createInterface } from "node:readline"
import { isMainThread } from "node:worker_threads"

const PYTHON = null
const PROTOCOL = 1
const PATIENCE_MS = 8000
const MOST_STARTS = 3
const DESCRIPTION =
  "Load a skill's instructions when the task matches its description. Use a name from <available_skills>, " +
  "or from a <nested-skills> announcement."

/** `send(method, params)` gives the reply, or nothing if Python is missing, dead or slow. */
function connect(startParams, tell, log) {
  let child, starts = 0, overdue = 0
  const down = (why) =>
    tell(`${why}, so nested skills may stay hidden and skill edits unguarded. Run: nested-skills doctor`, "down")

  function launch() {
    // -E, -P and the working directory keep the project's own modules from being imported.
    const installed = PYTHON && existsSync(PYTHON) && [PYTHON, "-E", "-P", "-m", "nested_skills"]
    const [program, ...words] = installed || ["nested-skills"]
    const self = spawn(program, [...words, "serve", "--opencode"], { cwd: homedir(), windowsHide: true })
    const waiting = []
    const gone = (why) => {
      if (child === self) {
        child = undefined
        down(why)
      }
      for (const resolve of waiting.splice(0)) resolve()
    }
    self.on("error", () => gone("Python could not be started")).on("close", () => gone("Python stopped"))
    self.stdin.on("error", () => {})
    createInterface({ input: self.stderr }).on("line", log)
    createInterface({ input: self.stdout }).on("line", (line) => {
      if (!line.startsWith('{"id"') || !line.endsWith("}")) return log(line)
      const reply = JSON.parse(line)
      for (const notice of reply.notices ?? []) tell(notice)
      waiting.shift()?.(reply)
    })
    self.request = (method, params) =>
      new Promise((resolve) => {
        waiting.push(resolve)
        self.stdin.write(JSON.stringify({ method, params }) + "\n")
      })
    return self
  }

  async function request(method, params) {
    while (child || starts++ < MOST_STARTS) {
      child ??= launch()
      child.started ??= child.request("opencode.start", startParams())
      const reply = await (method === "opencode.start" ? child.started : child.request(method, params))
      if (reply) return reply
    }
  }

  // While one answer is overdue nothing else waits, so a stuck process costs one delay.
  function send(method, params) {
    return new Promise((resolve) => {
      if (overdue) return resolve()
      const answer = request(method, params).catch(() => down("Python could not be started"))
      const timer = setTimeout(() => {
        overdue++
        answer.then(() => overdue--)
        resolve(down("Python is slow to answer"))
      }, PATIENCE_MS)
      answer.then(resolve).then(() => clearTimeout(timer))
    })
  }

  function close() {
    child?.kill("SIGKILL")
    child = undefined
    starts = MOST_STARTS
  }

  return { send, close }
}

async function server({ client, directory }, options) {
  // Listed both globally and in the project, the later copy takes over, with its options over the earlier one's.
  const copies = (globalThis[Symbol.for("nested-skills")] ??= new WeakMap())
  const earlier = copies.get(client)
  for (const name in earlier?.hooks) delete earlier.hooks[name]
  options = { ...earlier?.options, ...options }

  let found = {}, added = {}, natives
  const told = new Set(), untold = []
  const toast = (body) => body && client.tui.showToast({ body }).catch(() => {})
  // The full-screen interface runs plugins in a worker, whose stderr would be drawn over the screen.
  const print = (line) =>
    isMainThread
      ? console.error(`nested-skills: ${line}`)
      : client.app.log({ body: { service: "nested-skills", level: "info", message: line } }).catch(() => {})
  const log = (line) => options.debug === true && print(line)
  const tell = (message, key = message) => {
    if (!told.has(key)) untold.push(message)
    told.add(key)
  }
  // A toast replaces the one before it, and `opencode run` shows none.
  const showNotices = () => {
    const message = untold.splice(0).join("\n")
    if (!message) return
    toast({ title: "nested-skills", message, variant: "warning", duration: 15000 })
    print(message)
  }
  const { send, close } = connect(() => ({ version: PROTOCOL, directory, options, config: found }), tell, log)
  const data = async (call) => (await call).data
  const nativeSkills = () => (natives ??= data(client._client.get({ url: "/skill" })))
  const markOf = (part) => (part.state ?? part).metadata?.nestedSkills
  const isSafe = (name) => added.safe?.includes(name) ?? true

  async function open(id) {
    const [info, messages, agents, skills] = await Promise.all([
      data(client.session.get({ path: { id } })),
      data(client.session.messages({ path: { id } })),
      data(client.app.agents()),
      nativeSkills(),
    ])
    return send("opencode.open", {
      conversation: id,
      info,
      messages: messages.map(({ info: { role, agent, summary, finish, error }, parts }) => {
        const marks = parts.map(markOf).filter(Boolean)
        return { role, agent, marks, summary: summary === true && Boolean(finish) && !error }
      }),
      agents: agents.map(({ name, permission }) => ({ name, permission })),
      skills: skills.map(({ name, description, location }) => ({ name, description, location })),
    })
  }

  async function exchange(method, params) {
    const reply = await send(method, params)
    if (reply?.error?.code !== "unknown_conversation") return reply
    const opened = await open(params.conversation).catch((error) => ({ error: { message: String(error) } }))
    return opened?.result ? send(method, params) : opened
  }

  /** The result, or nothing. It never throws, because a throw in most hooks ends the user's run. */
  async function ask(method, params) {
    const reply = await exchange(method, params)
    if (reply?.error) tell(reply.error.message)
    toast(reply?.result?.toast)
    showNotices()
    return reply?.result
  }

  async function loadSkill({ name }, context) {
    const native = (await nativeSkills())?.find((skill) => skill.name === name)
    const reply = await exchange("opencode.skill", { conversation: context.sessionID, name, body: native?.content })
    if (reply?.error) throw new Error(reply.error.message)
    if (!reply && !(native && isSafe(name))) throw new Error("That skill cannot be loaded now.")
    const { questions, result } = reply?.result ?? {
      questions: [{ permission: "skill", patterns: [name], always: [name], metadata: {} }],
      result: `${native.content}\n\nThis skill's file: ${native.location}`,
    }
    for (const question of questions) await context.ask(question)
    return result
  }

  const hooks = {
    tool: {
      skill: {
        description: DESCRIPTION,
        args: { name: { type: "string", description: "The skill's name" } },
        execute: loadSkill,
      },
    },

    async config(config) {
      const commands = Object.keys(config.command ?? {})
      found = structuredClone({ commands, paths: config.skills?.paths, permission: config.permission })
      const reply = await send("opencode.start")
      if (reply?.error) {
        tell(reply.error.message)
        close()
      }
      added = reply?.result ?? {}
      if (!added.commands) return
      send("opencode.describe") // Not awaited: Python makes the scope table while opencode goes on starting.
      const { template } = added
      const ours = Object.entries(added.commands).map(([name, description]) => [name, { description, template }])
      config.command = { ...config.command, ...Object.fromEntries(ours) }
      config.skills = { ...config.skills, paths: [...(found.paths ?? []), ...added.paths] }
      config.permission = { ...config.permission, ...added.permission }
    },

    async "tool.definition"({ toolID }, output) {
      if (toolID !== "skill") return
      output.description = [DESCRIPTION, (await ask("opencode.describe"))?.text].filter(Boolean).join("\n\n")
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const result = sessionID && (await ask("opencode.system", { conversation: sessionID, texts: system }))
      const entries = / {2}<skill>\n {4}<name>([^]*?)<\/name>[^]*?<\/location>\n {2}<\/skill>\n/g
      const onlySafe = (text) => text.replace(entries, (entry, name) => (isSafe(name) ? entry : ""))
      system.splice(0, system.length, ...(result?.texts ?? system.map(onlySafe)))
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
      const result = await ask("opencode.before", { conversation: sessionID, tool, arguments: args })
      if (result?.refusal) throw new Error(result.refusal)
    },

    async "tool.execute.after"({ tool, sessionID, args }, output) {
      const result = output && (await ask("opencode.after", { conversation: sessionID, tool, arguments: args }))
      if (!result?.text) return
      if (typeof output.output === "string") output.output += `\n\n${result.text}`
      else output.content?.push({ type: "text", text: result.text })
      output.metadata = { ...output.metadata, nestedSkills: result.mark }
    },

    async event({ event: { type, properties } }) {
      const conversation = properties?.sessionID
      if (type === "session.compacted") await ask("compacted", { conversation })
      // After an undo the conversation is opened again, from what is left of its history.
      if (type === "session.deleted" || type === "message.removed") await send("end", { conversation })
    },

    dispose: close,
  }
  copies.set(client, { hooks, options })
  return hooks
}

export default { id: "nested-skills", server }
