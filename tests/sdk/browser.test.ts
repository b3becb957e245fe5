// The console and the help widget in one Chromium. Screenshots go to target/screenshots.

import "./browser/sign-in.js";
import "./browser/tenants.js";
import "./browser/spend.js";
import "./browser/documents.js";
import "./browser/playground.js";
import "./browser/traces.js";
import "./browser/prompts.js";
import "./browser/evals.js";
import "./browser/screens.js";
import "./browser/widget.js";
import "./browser/markdown.js";
import "./browser/typing.js";
