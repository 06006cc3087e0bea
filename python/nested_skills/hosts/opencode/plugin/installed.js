// What `nested-skills install` left beside the plugin.
import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

const FOLDER = dirname(fileURLToPath(import.meta.url))

// opencode 2 reports two plugins with one id as a failure, and a user may have a global copy and a project's.
export const ID = `nested-skills.${createHash("sha256").update(FOLDER).digest("hex").slice(0, 8)}`

function read(name) {
  try {
    return JSON.parse(readFileSync(join(FOLDER, name), "utf8"))
  } catch {
    return {}
  }
}

/** settings.json is the same for everyone. personal.json names one person's Python and root, and stays out of git. */
export const installed = () => ({ ...read("settings.json"), ...read("personal.json") })
