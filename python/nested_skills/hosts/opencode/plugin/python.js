// The child process `nested-skills serve`, and its JSON lines.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { createInterface } from "node:readline"

const PATIENCE_MS = 8000
const MOST_STARTS = 3

/** `send(method, params)` gives the reply, or nothing if Python is missing, dead or slow. */
export function connect({ python, missing }, startParams, tell, log) {
  let child, starts = 0, overdue = 0
  const down = (why) =>
    tell(`${why}, so nested skills stay hidden and changes to skills are refused. Run: nested-skills doctor`, "down")

  function launch() {
    // -E, -P and the working directory keep the project's own modules from being imported.
    const isThere = python && existsSync(python)
    const [program, ...words] = isThere ? [python, "-E", "-P", "-m", "nested_skills"] : ["nested-skills"]
    const self = spawn(program, [...words, "serve", "--opencode"], { cwd: homedir(), windowsHide: true })
    const waiting = []
    const gone = (error) => {
      if (child === self) {
        child = undefined
        if (error?.code === "ENOENT" && missing) tell(missing, "down")
        else down(error ? "Python could not be started" : "Python stopped")
      }
      for (const resolve of waiting.splice(0)) resolve()
    }
    self.on("error", gone).on("close", () => gone())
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
        down("Python is slow to answer")
        resolve()
      }, PATIENCE_MS)
      answer.then(resolve).then(() => clearTimeout(timer))
    })
  }

  function close() {
    const self = child
    child = undefined
    starts = MOST_STARTS
    self?.kill("SIGKILL")
  }

  return { send, close }
}
