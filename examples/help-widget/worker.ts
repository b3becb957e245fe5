// An edge function. It holds the tenant's key, and gives each visitor a token that can only ask about the help centre.
// The tenant's `allowed_origins` must list this site.

import { Whorl } from "whorl-client";

export type Environment = { WHORL_URL: string; WHORL_KEY: string };

export default {
  async fetch(request: Request, { WHORL_URL, WHORL_KEY }: Environment): Promise<Response> {
    if (request.method !== "POST" || new URL(request.url).pathname !== "/help-token") {
      return new Response("Not found", { status: 404 });
    }
    // Use the id of your signed-in user here. A visitor can drop a cookie, so give the tenant a cap too.
    const known = /(?:^|; )visitor=([\da-f-]{36})(?:;|$)/.exec(request.headers.get("cookie") ?? "")?.[1];
    const visitor = known ?? crypto.randomUUID();

    const grant = await new Whorl(WHORL_URL, WHORL_KEY).tokens.create({
      user: `visitor-${visitor}`,
      namespaces: ["help"],
      allow: ["generate"],
      policy: "strip",
      limits: { daily_tokens: 50_000, requests_per_minute: 20 },
    });
    const cookie = `visitor=${visitor}; Path=/help-token; HttpOnly; SameSite=Strict`;
    return Response.json(grant, { headers: { "set-cookie": cookie, "cache-control": "no-store" } });
  },
};
