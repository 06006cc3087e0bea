// opencode 2 runs this in its full-screen interface. It shows the toasts that version2.js leaves in metadata.
import { ID } from "./installed.js"

function setup({ data, ui }) {
  // Of a global copy and a project's, the first to see an event shows it.
  const latest = (globalThis[Symbol.for("nested-skills toast")] ??= {})
  return data.listen(({ details: event }) => {
    const toast = (event.data?.item?.payload ?? event.data)?.metadata?.nestedSkills?.toast
    if (!toast || latest.id === event.id || !data.session.get(event.data.sessionID)) return
    latest.id = event.id
    ui.toast.show(toast)
  })
}

export default { id: ID, setup }
