// Calls to the server. A refusal becomes an Error that holds the server's own words.

export const session = { token: "" };

const GONE = "The server does not answer.";

function authorization() {
  return session.token ? { Authorization: `Bearer ${session.token}` } : {};
}

function refusal(status, body) {
  if (status === 401) return new Error("The token is missing or wrong.");
  return new Error(body?.detail ?? `The server answered ${status}.`);
}

export async function call(path, method = "GET") {
  const response = await fetch(path, { method, headers: authorization(), keepalive: true }).catch(
    () => Promise.reject(new Error(GONE)),
  );
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

// Only XMLHttpRequest tells how far an upload has come.
export function submit(form, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "jobs");
    request.responseType = "json";
    for (const header of Object.entries(authorization())) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => {
      if (request.status === 202) resolve(request.response);
      else reject(refusal(request.status, request.response));
    };
    request.onerror = () => reject(new Error(`${GONE} Or the file cannot be read.`));
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
