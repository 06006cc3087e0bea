// The nested-skills plugin for opencode. `nested-skills install opencode` copies this folder; edits to the copy are lost.
// It decides nothing: each hook is passed to `nested-skills serve`, and the answer is applied.
import { ID } from "./installed.js"
import { server } from "./version1.js"
import { setup } from "./version2.js"

export default { id: ID, server, setup }
