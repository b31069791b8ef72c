// Starts the page, or says why it cannot start.

import { h } from "tarry/dom.js";
import { load } from "tarry/pack.js";

Promise.all([load("report/summary"), import("tarry/app.js")]).catch((error) => {
  console.error(error);
  document.body.replaceChildren(h("p", "alert", `This page cannot be shown. ${error.message}`));
});
