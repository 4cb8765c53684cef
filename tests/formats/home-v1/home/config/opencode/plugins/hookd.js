// Passes OpenCode's events to hookd. `hookctl install` overwrites this file.
import { spawn } from "node:child_process"

const SHIM = "/home/dev/.local/libexec/hookd/hookd-shim"
const ENDS_WHEN_IDLE = process.argv.includes("run")

// The shim's answer: any of `refusal`, `context`, `notice`, `input` and `output`, or `failure` if it did not run.
function run(payload) {
  return new Promise((resolve, reject) => {
    const shim = spawn(SHIM, ["--host", "opencode"], { timeout: 60_000 })
    const said = { stdout: "", stderr: "" }
    for (const name in said) shim[name].setEncoding("utf8").on("data", (s) => (said[name] += s))
    shim.on("error", reject).on("close", (code, signal) => resolve({ end: signal ?? code, ...said }))
    shim.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then(({ end, stdout, stderr }) => {
      if (end === 0) return JSON.parse(stdout || "{}")
      return end === 2 ? { refusal: stderr || "Blocked by hookd." } : { failure: `it ended with ${end}` }
    })
    .catch((error) => ({ failure: error.message }))
}

export const Hookd = async ({ client, directory }) => {
  const parents = new Map() // by session; undefined for one that the user began
  const fresh = new Set() // sessions created here, rather than resumed
  const contexts = new Map() // by chat: what hookd said at its start
  const running = new Map() // by call id, so that a tool that throws can be reported
  const turns = new Map() // by chat at work: the agent and model to go on with, or null if it must not
  let notices = Promise.resolve()

  // A subagent's work belongs to the chat that started it.
  async function chatOf(id) {
    if (!parents.has(id)) {
      const session = await client.session.get({ path: { id } }).catch(() => null)
      parents.set(id, session?.data?.parentID)
    }
    return parents.get(id) ? chatOf(parents.get(id)) : id
  }

  async function send(name, session, keys) {
    const chat = await chatOf(session)
    const subagent = chat === session ? {} : { agent_id: session }
    const answer = await run({ hook_event_name: name, session_id: chat, cwd: directory, ...subagent, ...keys })
    if (answer.notice) client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {})
    return answer
  }

  // OpenCode does not wait for its `event` handler, so these queue, and the other handlers wait.
  function tell(...event) {
    return (notices = notices.then(() => send(...event)))
  }

  // An error, Esc or a "no" ends a turn for good.
  function interrupt(id) {
    if (turns.has(id)) turns.set(id, null)
  }

  async function stop(id) {
    const turn = turns.get(id)
    if (!turns.delete(id)) return // after Esc, it is idle twice
    const status = turn ? "completed" : "aborted"
    const { refusal } = await tell("Stop", id, { status, can_continue: Boolean(turn) && !ENDS_WHEN_IDLE })
    if (!refusal || turns.has(id)) return // the user has begun another
    const parts = [{ type: "text", text: refusal, synthetic: true }]
    await client.session.promptAsync({ path: { id }, body: { ...turn, parts } })
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      turns.set(sessionID, { agent: message.agent, model: message.model })
      await notices
      if ((await chatOf(sessionID)) !== sessionID) return // the model wrote it, to a subagent
      if (!contexts.has(sessionID)) {
        const source = fresh.has(sessionID) ? "startup" : "resume"
        contexts.set(sessionID, (await send("SessionStart", sessionID, { source })).context)
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const prompt = typed.map((part) => part.text).join("\n")
      const { refusal, context } = await send("UserPromptSubmit", sessionID, { prompt })
      if (refusal) throw new Error(refusal)
      if (context) {
        const id = `${parts.at(-1).id}h` // parts are sorted by id
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
      }
    },

    // Some models take only one system message. The request for a chat's title needs no context.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = contexts.get(sessionID)
      if (context && !system[0]?.startsWith("You are a title generator")) {
        system.push([system.pop(), context].filter(Boolean).join("\n\n"))
      }
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      await notices
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID }
      const { refusal, failure, input } = await send("PreToolUse", sessionID, call)
      if (refusal) throw new Error(refusal)
      if (failure) {
        throw new Error(`hookd could not check this call: ${failure}. The user can reinstall hookd, or delete ${import.meta.filename}`)
      }
      if (input) { // OpenCode sees only changes to the object itself
        for (const key in args) delete args[key]
        Object.assign(args, input)
      }
      running.set(callID, call)
    },

    async "tool.execute.after"({ sessionID, callID }, result) {
      const call = running.get(callID)
      if (!running.delete(callID)) return
      const tool_response = { output: result?.output ?? result?.content, exit: result?.metadata?.exit }
      const { context, output } = await send("PostToolUse", sessionID, { ...call, tool_response })
      if (output && Array.isArray(result?.content)) result.content.splice(0, Infinity, { type: "text", text: output })
      else if (output && result) result.output = output
      if (context && Array.isArray(result?.content)) result.content.push({ type: "text", text: context })
      else if (context && result) result.output += `\n\n${context}`
    },

    async "experimental.session.compacting"({ sessionID }) {
      await send("PreCompact", sessionID)
    },

    async event({ event: { type, properties: about } }) {
      if (type === "session.created") {
        parents.set(about.info.id, about.info.parentID)
        fresh.add(about.info.id)
      } else if (type === "session.error" || type === "question.rejected") {
        interrupt(about.sessionID)
      } else if (type === "permission.replied" && about.reply === "reject") {
        interrupt(about.sessionID)
      } else if (type === "session.idle" && parents.get(about.sessionID)) {
        turns.delete(about.sessionID)
        tell("SubagentStop", about.sessionID)
      } else if (type === "session.idle") {
        stop(about.sessionID).catch(() => {})
      } else if (type === "permission.asked" || type === "question.asked") {
        tell("Notification", about.sessionID, { notification_type: "permission_prompt" })
      } else if (type === "message.part.updated" && about.part.state?.status === "error") {
        const { sessionID, callID, state } = about.part
        const call = running.get(callID)
        if (running.delete(callID)) tell("PostToolUseFailure", sessionID, { ...call, error: state.error })
      }
    },

    async dispose() {
      for (const chat of contexts.keys()) tell("SessionEnd", chat, { reason: "exit" })
      await notices
    },
  }
}
