//! The JUnit report: a suite for each role, with a test for each vector and each generating engine.
//!
//! It keeps to Jenkins' `junit-10.xsd`, the strictest of its readers. GitLab shows only one test of
//! each name, so no two share one.

use super::text::failure_text;
use super::{CaseResult, Failure, Report, Status};
use crate::text::{count, escape, escape_lines};

struct Test {
    name: String,
    seconds: f64,
    /// Absent for a pass.
    remark: Option<Remark>,
}

struct Remark {
    /// `failure`, `error` or `skipped`.
    tag: &'static str,
    message: String,
    text: String,
}

impl Test {
    fn new(name: &str, tag: &'static str, message: &str, text: &str) -> Self {
        let remark = Remark { tag, message: message.to_owned(), text: text.to_owned() };
        Self { name: name.to_owned(), seconds: 0.0, remark: Some(remark) }
    }

    fn xml(&self, suite: &str) -> String {
        let body = self.remark.as_ref().map(|Remark { tag, message, text }| {
            format!("<{tag} message=\"{}\">{}</{tag}>", escape(message), escape_lines(text))
        });
        format!(
            "    <testcase classname=\"{suite}\" name=\"{}\" time=\"{:.3}\">{}</testcase>\n",
            escape(&self.name),
            self.seconds,
            body.unwrap_or_default()
        )
    }
}

pub fn render(report: &Report) -> String {
    let mut suites: Vec<(&str, Vec<Test>)> =
        report.roles.iter().map(|role| (role.name, role_tests(role.name, report))).collect();
    let stale = report.stale.iter().map(|problem| Test::new("entry", "failure", problem, ""));
    suites.push(("known-failures", stale.collect()));
    let mut verdict: Vec<Test> =
        report.obstacles().iter().map(|why| Test::new("inconclusive", "error", why, "")).collect();
    verdict
        .extend(report.shortfalls.limits.iter().map(|why| Test::new("limit", "skipped", why, "")));
    suites.push(("verdict", verdict));
    let mut unchecked = Vec::new();
    for (reason, rules) in report.unchecked_by_reason() {
        let own = rules.iter().filter(|rule| report.concerned.contains(rule));
        unchecked.extend(own.map(|rule| Test::new(rule.id(), "skipped", &reason, "")));
    }
    suites.push(("unchecked-rules", unchecked));

    // With no encoding declared, it stays valid when PowerShell's `>` turns it into UTF-16.
    let mut xml = format!(
        "<?xml version=\"1.0\"?>\n<testsuites name=\"{}\" {} time=\"{:.3}\">\n",
        escape(&report.name),
        totals(&suites.iter().flat_map(|(_, tests)| tests).collect::<Vec<_>>()),
        report.seconds
    );
    for (name, tests) in suites.iter_mut().filter(|(_, tests)| !tests.is_empty()) {
        number_namesakes(tests);
        let tests: Vec<&Test> = tests.iter().collect();
        xml += &format!(
            "  <testsuite name=\"{name}\" {} skipped=\"{}\" time=\"{:.3}\">\n",
            totals(&tests),
            tagged(&tests, "skipped"),
            tests.iter().fold(0.0, |sum, test| sum + test.seconds)
        );
        xml += &format!(
            "    <properties><property name=\"seed\" value=\"{}\"/></properties>\n",
            report.seed
        );
        xml.extend(tests.iter().map(|test| test.xml(name)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn role_tests(role: &str, report: &Report) -> Vec<Test> {
    let failures: Vec<&Failure> =
        report.failures.iter().filter(|failure| failure.role == role).collect();
    let mut is_shown = vec![false; failures.len()];
    let mut tests = Vec::new();
    for CaseResult { id, cases, seconds, status, .. } in
        report.cases.iter().filter(|case| case.role == role)
    {
        let test = match status {
            Status::Passed => Test { name: id.clone(), seconds: 0.0, remark: None },
            Status::Skipped(reason) => Test::new(id, "skipped", reason, ""),
            Status::Known(reason) => {
                Test::new(id, "skipped", &format!("known to fail: {reason}"), "")
            }
            Status::Failed(rule) => {
                let group = format!("{id}/");
                let is_here = |failure: &&Failure| {
                    failure.violation.rule == *rule
                        && failure
                            .case_ids
                            .iter()
                            .any(|case| case == id || case.starts_with(&group))
                };
                let mut text = String::new();
                if let Some(index) = failures.iter().position(is_here) {
                    (is_shown[index], text) = (true, failure_text(failures[index]));
                }
                let scope = if *cases > 1 {
                    format!(", among {}", count(*cases, "case"))
                } else {
                    String::new()
                };
                Test::new(id, "failure", &format!("{rule}{scope}"), &text)
            }
        };
        tests.push(Test { seconds: *seconds, ..test });
    }
    // An engine's test shows one failure, so any other that only it found gets a test of its own.
    for (failure, _) in failures.iter().zip(is_shown).filter(|&(_, is_shown)| !is_shown) {
        tests.push(Test::new(
            &failure.case,
            "failure",
            failure.violation.rule.id(),
            &failure_text(failure),
        ));
    }
    tests
}

fn number_namesakes(tests: &mut [Test]) {
    let mut seen = std::collections::HashMap::new();
    for test in tests {
        let times = seen.entry(test.name.clone()).or_insert(0);
        *times += 1;
        if *times > 1 {
            test.name += &format!(" ({times})");
        }
    }
}

fn tagged(tests: &[&Test], tag: &str) -> usize {
    tests.iter().filter(|test| test.remark.as_ref().is_some_and(|remark| remark.tag == tag)).count()
}

fn totals(tests: &[&Test]) -> String {
    let (failures, errors) = (tagged(tests, "failure"), tagged(tests, "error"));
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"", tests.len())
}
