// Requests to the station. A failure has the server's `status`, or 0 when it was not reached.

export async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(60_000) });
    text = await response.text();
  } catch {
    throw Object.assign(new Error("The station cannot be reached. Check that it is running."), { status: 0 });
  }
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.message ?? response.statusText), { status: response.status });
}

export const personPath = (code) => `/api/participants/${encodeURIComponent(code)}`;
export const visitPath = ({ code, visit }) => `${personPath(code)}/visits/${visit}`;
export const taskPath = (session, task) => `${visitPath(session)}/tasks/${task}`;
