// Each module listens for what it shows.

import "./brush.js";
import "./figure.js";
import "./findings.js";
import "./graph.js";
import "./inspector.js";
import "./keys.js";
import "./readout.js";
import "./saving.js";
import "./status.js";
import "./strip.js";
import "./viewer.js";
import { connect } from "./connection.js";

connect();
