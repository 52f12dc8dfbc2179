// Wraps the rollback library in peers.h as the `stack` role: spec/stack.md.

#pragma once

#include "role.h"

Role rollback_role();
