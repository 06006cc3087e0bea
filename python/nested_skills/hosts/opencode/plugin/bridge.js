// What both versions of opencode ask of Python, and what happens while it does not answer.
import { installed } from "./installed.js"
import { connect } from "./python.js"

const PROTOCOL = 1
const LISTED = / {2}<skill>\n {4}<(id|name)>([^]*?)<\/\1>[^]*?\n {2}<\/skill>(\n|$)/g
const SHELL = /(?:, Shell:|Commands run on \w+ using) (\w+)/

export const SKILL_TOOL =
  "Load a skill's instructions when the task matches its description. Use a name from <available_skills>, " +
  "or from a <nested-skills> announcement."
export const SEARCH_TOOL =
  "Find skills that are not listed, by a few words about the task. Then load those that fit with the skill tool."

/**
 * `host` has the plugin's `options`, and functions: `start()` and `history(id)` give the parameters of `opencode.start`
 * and `opencode.open`, `skills()` gives opencode's own, and `print(line)` logs.
 */
export function bridge(host) {
  const settings = installed()
  const told = new Set(), untold = []
  let added = {}, shell

  function tell(message, key = message) {
    if (!told.has(key)) untold.push(message.replace(/^nested-skills: /, ""))
    told.add(key)
  }

  const startParams = () => ({ version: PROTOCOL, options: host.options, root: settings.root, ...host.start() })
  const { send, close } = connect(settings, startParams, tell, (line) => host.options.debug === true && host.print(line))
  const isSafe = (name) => added.safe?.includes(name) ?? true

  /** What to add to opencode as it starts. */
  async function start() {
    const reply = await send("opencode.start")
    if (reply?.error) {
      tell(reply.error.message)
      close()
    }
    return (added = reply?.result ?? {})
  }

  async function open(conversation) {
    const [history, skills] = await Promise.all([host.history(conversation), host.skills()])
    return send("opencode.open", { conversation, ...history, skills: skills.map(({ content, ...skill }) => skill) })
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
    return reply?.result
  }

  /** For a tool of ours, whose errors are for the model. */
  async function demand(method, params) {
    const reply = await exchange(method, params)
    if (reply?.error) throw new Error(reply.error.message)
    return reply?.result
  }

  /** `put(question)` throws unless opencode's rules or the user agree. Only then is the skill loaded. */
  async function load(conversation, name, put) {
    const native = (await host.skills()).find((skill) => skill.name === name)
    const asked = await demand("opencode.questions", { conversation, name })
    if (!asked && native && isSafe(name)) {
      await put({ permission: "skill", patterns: [name], always: [name], metadata: {} })
      return { output: `${native.content}\n\nThis skill's file: ${native.location}` }
    }
    for (const question of asked?.questions ?? []) await put(question)
    const loaded = asked && (await demand("opencode.skill", { conversation, name, body: native?.content }))
    if (!loaded) throw new Error("That skill cannot be loaded now.")
    return loaded.result
  }

  async function search(conversation, query) {
    const found = await demand("opencode.search", { conversation, query })
    if (!found) throw new Error("Skills cannot be searched now.")
    return found
  }

  /** opencode picks its shell from its settings, $SHELL and the system, and names it only in the tool's description. */
  function noteShell(description) {
    shell = description?.match(SHELL)?.[1] ?? shell
  }

  /** The news that a finished call brings. */
  const after = (conversation, tool, input) => ask("opencode.after", { conversation, tool, arguments: input, shell })

  /** Throws if a call is refused, and gives the question for the user if there is one. */
  async function check(conversation, tool, input) {
    const verdict = await ask("opencode.before", { conversation, tool, arguments: input, shell })
    if (verdict?.refusal) throw new Error(verdict.refusal)
    if (verdict || ["skill", "search_skills"].includes(tool)) return verdict?.question
    const isProtected = new RegExp(settings.protected ?? "").test(JSON.stringify([tool, input]).toLowerCase())
    if (isProtected) throw new Error(settings.refusal)
  }

  /** Our listing in place of opencode's. Without Python, opencode's own is left with the skills that were allowed. */
  async function system(params) {
    const onlySafe = (text) => text.replace(LISTED, (entry, tag, name) => (isSafe(name) ? entry : ""))
    const result = await ask("opencode.system", params)
    return result ?? { texts: params.texts.map(onlySafe), updates: params.updates?.map(onlySafe) }
  }

  const notices = () => untold.splice(0).join("\n")
  return { start, send, ask, load, search, noteShell, check, after, system, close, notices }
}
