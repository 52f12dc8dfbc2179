// The JSON-lines loop of spec/stdio.md. It holds no netcode.

#pragma once

#include <functional>

#include "json.h"

// Returns the reply as an object, without its id.
using Handler = std::function<Json(const Json& request)>;

// Answers each request on stdin, until the input ends.
void serve(const Handler& handle);
