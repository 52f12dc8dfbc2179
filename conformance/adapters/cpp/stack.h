// Wraps the netcode in relay.h as the `stack` role: spec/stack.md.

#pragma once

#include "role.h"

Role stack_role();
