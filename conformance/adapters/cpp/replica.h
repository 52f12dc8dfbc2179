// Wraps the game in track_game.h as the `replica` role: spec/replica.md.

#pragma once

#include "role.h"

Role replica_role();
