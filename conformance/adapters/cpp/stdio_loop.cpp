#include "stdio_loop.h"

#include <cstdio>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

// Replies go through C's stdout, so that a whole line from a stray printf cannot split one.
void write_line(const std::string& line) {
  if (std::fputs(line.c_str(), stdout) == EOF || std::fputc('\n', stdout) == EOF) {
    throw std::runtime_error("cannot write to stdout");
  }
}

void flush() {
  if (std::fflush(stdout) == EOF) {
    throw std::runtime_error("cannot write to stdout");
  }
}

// Returns false at the end of the input.
bool read_line(std::streambuf& input, std::string& line) {
  line.clear();
  while (true) {
    if (input.in_avail() <= 0) {
      flush();  // stdio.reply.line: the next read may wait
    }
    const int next = input.sbumpc();
    if (next == EOF) {
      return !line.empty();
    }
    if (next == '\n') {
      return true;
    }
    line += static_cast<char>(next);
  }
}

// An exception fails only this case (stdio.reply.alive).
Json answer(const Handler& handle, const std::string& line) {
  Json id;
  try {
    const Json request = Json::parse(line);
    id = request.at("id");
    Json reply = handle(request);
    reply.set("id", id);
    return reply;
  } catch (const std::exception& error) {
    return Json::Object{{"id", id}, {"error", error.what()}};
  } catch (...) {
    return Json::Object{{"id", id}, {"error", "an exception that is not a std::exception"}};
  }
}

}  // namespace

void serve(const Handler& handle) {
  std::ios::sync_with_stdio(false);    // Lets std::cin buffer, and tell when it has run dry.
  std::cout.rdbuf(std::cerr.rdbuf());  // So that a stray print cannot be taken for a reply.
  std::cout << std::unitbuf;

  std::string line;
  while (read_line(*std::cin.rdbuf(), line)) {
    if (line.find_first_not_of(" \t\r") != std::string::npos) {
      write_line(answer(handle, line).dump());
    }
  }
  flush();
}
