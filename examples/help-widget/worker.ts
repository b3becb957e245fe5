// An edge function. It holds the tenant's key, and gives each visitor a token that can only ask about the help centre.
// The tenant's `allowed_origins` must list this site.

import { type Claims, Whorl } from "../../clients/typescript/whorl.js";

export type Environment = { WHORL_URL: string; WHORL_KEY: string };

export default {
  async fetch(request: Request, { WHORL_URL, WHORL_KEY }: Environment): Promise<Response> {
    if (request.method !== "POST" || new URL(request.url).pathname !== "/help-token") {
      return new Response("Not found", { status: 404 });
    }
    // Use the id of your signed-in user here. With one name, all visitors share one cap.
    const claims: Claims = {
      user: "visitors",
      namespaces: ["help"],
      allow: ["generate"],
      policy: "strip",
      limits: { daily_tokens: 200_000 },
    };
    return Response.json({ url: WHORL_URL, token: await new Whorl(WHORL_URL, WHORL_KEY).mintToken(claims) });
  },
};
