//! The JUnit report: a suite for each role, with a test for each vector and each generating engine.

use super::text::failure_text;
use super::{CaseResult, Report, Status};
use crate::text::{count, escape};

/// What a test holds, and whether that is a `failure` or `skipped`.
struct Test {
    name: String,
    verdict: Option<(&'static str, String, String)>,
}

pub fn render(report: &Report) -> String {
    let mut suites: Vec<(&str, Vec<Test>)> = Vec::new();
    for role in &report.roles {
        let mut tests: Vec<Test> = report
            .cases
            .iter()
            .filter(|case| case.role == role.name)
            .map(|case| test(case, report))
            .collect();
        // An engine's test shows one failure, so any other that only it found gets a test of its own.
        for failure in report.failures.iter().filter(|failure| failure.role == role.name) {
            let text = failure_text(failure);
            if !tests
                .iter()
                .any(|test| test.verdict.as_ref().is_some_and(|verdict| verdict.2 == text))
            {
                tests.push(Test {
                    name: failure.case.clone(),
                    verdict: Some(("failure", failure.violation.rule.to_string(), text)),
                });
            }
        }
        suites.push((role.name, tests));
    }
    let stale = report.stale.iter().enumerate().map(|(index, problem)| Test {
        name: format!("entry {}", index + 1),
        verdict: Some(("failure", problem.clone(), String::new())),
    });
    suites.push(("known-failures", stale.collect()));
    let unchecked = report.unchecked_by_reason().into_iter().flat_map(|(reason, rules)| {
        rules.into_iter().map(move |rule| Test {
            name: rule.to_string(),
            verdict: Some(("skipped", reason.clone(), String::new())),
        })
    });
    suites.push(("unchecked-rules", unchecked.collect()));

    let all: Vec<&Test> = suites.iter().flat_map(|(_, tests)| tests).collect();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {} time=\"{:.3}\">\n",
        escape(&report.name),
        totals(&all),
        report.seconds
    );
    for (name, tests) in suites.iter().filter(|(_, tests)| !tests.is_empty()) {
        xml += &format!(
            "  <testsuite name=\"{name}\" {}>\n",
            totals(&tests.iter().collect::<Vec<_>>())
        );
        xml += &format!(
            "    <properties><property name=\"seed\" value=\"{}\"/></properties>\n",
            report.seed
        );
        for test in tests {
            let body = test.verdict.as_ref().map(|(tag, message, text)| {
                format!(
                    "<{tag} message=\"{}\">{}</{tag}>",
                    escape(message),
                    text.lines().map(escape).collect::<Vec<_>>().join("\n")
                )
            });
            xml += &format!(
                "    <testcase classname=\"{name}\" name=\"{}\">{}</testcase>\n",
                escape(&test.name),
                body.unwrap_or_default()
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn test(case: &CaseResult, report: &Report) -> Test {
    let verdict = match &case.status {
        Status::Passed => None,
        Status::Skipped(reason) => Some(("skipped", reason.clone(), String::new())),
        Status::Known(reason) => {
            Some(("skipped", format!("known to fail: {reason}"), String::new()))
        }
        Status::Failed(rule) => {
            let failure = report.failures.iter().find(|failure| {
                failure.role == case.role && failure.rules().any(|broken| broken == *rule)
            });
            let scope = if case.cases > 1 {
                format!(", among {}", count(case.cases, "case"))
            } else {
                String::new()
            };
            Some((
                "failure",
                format!("{rule}{scope}"),
                failure.map(failure_text).unwrap_or_default(),
            ))
        }
    };
    Test { name: case.id.clone(), verdict }
}

fn totals(tests: &[&Test]) -> String {
    let with = |tag: &str| {
        tests
            .iter()
            .filter(|test| test.verdict.as_ref().is_some_and(|verdict| verdict.0 == tag))
            .count()
    };
    format!(
        "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\"",
        tests.len(),
        with("failure"),
        with("skipped")
    )
}
