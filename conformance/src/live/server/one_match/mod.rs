//! Plays one match of a server: carries out the director's orders, and tells it what happens.

mod outcome;

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TrySendError};

use super::lines::{Layout, Lines, Sending};
use super::processes::{Errand, News, Supervisor};
use super::target::Target;
use crate::base::{Error, is_interrupted, write_json};
use crate::contract::{Arrow, ArrowKind, Case, Halt, MatchConfig, Moment, Trace};
use crate::drive::telling;
use crate::live::jobs::CalledOff;
use crate::live::pacing::Pacing;
use crate::live::ports::Ports;
use crate::live::relay::{Relay, network_error};
use crate::live::sockets::Sockets;
use crate::live::turnstile::Place;
use crate::net::{Attendance, Links, Live, NodeId, Packet, Standing, Step, Ticks};
use crate::roles::matches::steps_of;
use crate::roles::server::director::{Course, Director, Order, ServerTerms};
use crate::roles::server::protocol::DriverRequest;
pub use outcome::{Ending, PlayedMatch};

/// How many events may wait to be judged, and how many requests to be read.
const MAX_WAITING: usize = 1024;
/// How many packets of one turn are drawn.
const MAX_ARROWS: usize = 8;

struct LiveMatch {
    director: Director,
    lines: Lines,
    attendance: Attendance,
    requests: BTreeMap<NodeId, SyncSender<Vec<u8>>>,
    pacing: Pacing,
    trace: Trace,
    arrows: Vec<Arrow>,
    has_answered: bool,
    /// Why the server never listened.
    no_listener: Option<String>,
}

/// `None` if it was called off.
pub fn play(
    target: &Target,
    case: &Case,
    terms: ServerTerms,
    place: &mut Place<'_>,
    is_called_off: CalledOff<'_>,
) -> Result<Option<PlayedMatch>, Error> {
    let config: &MatchConfig = case.config.get();
    // The doors of a match of two are held only so that no other match takes the same `{port}`.
    let (ports, _claim) = Ports::reserve(2).map_err(network_error)?;
    let port = ports.address(NodeId(0), NodeId(0)).port();
    let (errand_sender, errands) = mpsc::channel();
    let (news_sender, news) = mpsc::sync_channel(MAX_WAITING);
    let supervisor = Supervisor {
        target,
        config,
        port,
        start_timeout: terms.launch.into(),
        is_opening: terms.lessons.is_none(),
        must_keep_listening: terms.profile.rooms,
        errands,
        news: news_sender,
    };
    let mut this = LiveMatch::new(target, case, terms, port).map_err(network_error)?;
    let (result, remains) = std::thread::scope(|scope| {
        let supervisor = scope.spawn(|| supervisor.supervise());
        let result = this.play(errand_sender, news, place, is_called_off);
        (
            result,
            supervisor
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    match result {
        // Then the programs have been killed.
        _ if is_interrupted() => Ok(None),
        Err(Halt::Fatal(error)) => Err(error),
        Err(_) => Ok(None),
        Ok(()) => this.finish(case, remains).map(Some),
    }
}

impl LiveMatch {
    fn new(target: &Target, case: &Case, terms: ServerTerms, port: u16) -> io::Result<Self> {
        let config: &MatchConfig = case.config.get();
        let roster = config.roster(true);
        let timing = terms.profile.terms().timing;
        let steps = Vec::from_iter(steps_of(&case.entries).into_iter().cloned());
        let having = |live: Live| steps.iter().filter(move |step| step.live() == Some(&live));
        let layout = Layout {
            entrances: target.entrances(port),
            server: roster.server(),
            has_one_address: having(Live::OneAddress).next().is_some(),
            slow_readers: having(Live::Stall).filter_map(Step::node).collect(),
            is_server_running: target.is_running(),
        };
        let mut links = Links::new(timing, config.latency_ms.into(), steps.clone());
        links.last_harmed = roster.server();
        let course = Course::of(config, &links.schedule, timing);
        Ok(Self {
            director: Director::new(terms, course, &steps),
            lines: Lines::new(Relay::new(Sockets::new()?, links)?, layout),
            attendance: Attendance::new(roster, &[]),
            requests: BTreeMap::new(),
            pacing: Pacing::default(),
            trace: Trace::default(),
            arrows: Vec::new(),
            has_answered: false,
            no_listener: None,
        })
    }

    fn play(
        &mut self,
        errands: Sender<Errand>,
        news: Receiver<News>,
        place: &mut Place<'_>,
        is_called_off: CalledOff<'_>,
    ) -> Result<(), Halt> {
        while self.no_listener.is_none() && !self.director.advance() {
            if is_called_off() {
                return Err(Halt::OutOfTime);
            }
            for (node, order) in std::mem::take(&mut self.director.stage.orders) {
                self.obey(node, order, &errands).map_err(network_error)?;
            }
            if self.director.has_loaded() {
                place.end_loading();
            }
            self.advance_schedule();
            let sendings = self.lines.turn().map_err(network_error)?;
            // These are taken before the clock is read, so that any delay which caused them is seen.
            let news = Vec::from_iter(news.try_iter().take(MAX_WAITING));
            self.pacing.set(self.lines.relay.now());
            self.director.stage.now = self.pacing.fair_now;
            self.director.stage.wall = self.pacing.now;
            sendings.into_iter().for_each(|sending| self.note(sending));
            news.into_iter().try_for_each(|news| self.take(news))?;
            self.take_refusal();
            if !self.arrows.is_empty() {
                let arrows = std::mem::take(&mut self.arrows);
                self.trace.extend([Moment {
                    number: self.pacing.fair_now.0 as i64,
                    arrows,
                    ..Moment::default()
                }]);
            }
        }
        Ok(())
    }

    fn advance_schedule(&mut self) {
        if self.director.has_started() {
            for player in self.attendance.roster.all_players() {
                self.attendance.note(player, Standing::Connected);
            }
        }
        let tick = self.director.stage.time().map(|time| Ticks(time.0 as u32));
        self.lines.relay.links.advance(tick, &self.attendance);
    }

    fn obey(&mut self, node: NodeId, order: Order, errands: &Sender<Errand>) -> io::Result<()> {
        let terms = &self.director.stage.terms;
        match order {
            Order::Start => {
                let (sender, requests) = mpsc::sync_channel(MAX_WAITING);
                self.requests.insert(node, sender);
                errands.send(Errand::Start(node, requests)).ok();
            }
            Order::Dismiss => {
                self.requests.remove(&node);
                self.lines.dismiss(node);
                errands.send(Errand::Dismiss(node)).ok();
            }
            Order::Join { room, player } => {
                let players = terms.profile.players;
                let ports = self.lines.open(node)?;
                self.draw_note(node, &format!("joins room {room}"));
                self.ask(
                    node,
                    &DriverRequest::Join {
                        room,
                        player,
                        players,
                        ports,
                    },
                );
            }
            Order::Rejoin => {
                let ports = self.lines.open(node)?;
                self.draw_note(node, "rejoins");
                self.ask(node, &DriverRequest::Rejoin { ports });
            }
            Order::Ask(request) => self.ask(node, &request),
            Order::Cut(way) => self.lines.cut(node, way),
            Order::CloseCutLines => self.lines.close_cut_lines(node),
            Order::Stall(is_stalled) => self.lines.set_stalled(node, is_stalled),
            Order::Intrude(says) => {
                self.lines
                    .intrude(node, &says, terms.lessons.unwrap_or_default().carriers)?
            }
            Order::Isolate => self.lines.is_isolated = true,
            Order::Note(text) => self.draw_note(node, &text),
        }
        Ok(())
    }

    fn ask(&mut self, node: NodeId, request: &DriverRequest) {
        let mut line = Vec::new();
        write_json(request, &mut line);
        line.push(b'\n');
        // A driver that has exited is told of by itself.
        if let Some(Err(TrySendError::Full(_))) = self
            .requests
            .get(&node)
            .map(|requests| requests.try_send(line))
        {
            self.director
                .lose_driver(node, "has stopped reading its requests");
        }
    }

    fn take(&mut self, news: News) -> Result<(), Error> {
        match news {
            News::ServerIsReady(addresses) => {
                self.lines.addresses = addresses;
                self.director.stage.is_server_ready = true;
            }
            News::ServerNeverListens(problem) => self.no_listener = Some(problem),
            News::ServerExited {
                what_happened,
                is_success,
                log,
            } => self.director.lose_server(&what_happened, is_success, &log),
            News::Driver(node, Ok(event)) => self.director.take(node, event),
            News::Driver(node, Err(problem)) => self.director.lose_driver(node, &problem),
            News::Failed(error) => return Err(error),
        }
        Ok(())
    }

    /// A server that was running already is not waited for.
    fn take_refusal(&mut self) {
        if let Some(error) = self.lines.refusal.take().filter(|_| !self.has_answered) {
            self.no_listener = Some(format!(
                "nothing listens for TCP where --connect and --port say: {error}"
            ));
        }
    }

    /// All who are not of the first room share one column of the diagram.
    fn column(&self, node: NodeId) -> String {
        let roster = self.attendance.roster;
        if roster.has(node) {
            roster.name(node)
        } else {
            "others".to_owned()
        }
    }

    fn draw_note(&mut self, node: NodeId, text: &str) {
        let column = self.column(node);
        let text = if self.attendance.roster.has(node) {
            text
        } else {
            &format!("{} {text}", self.director.stage.name(node))
        };
        self.arrows
            .push(Arrow::new(ArrowKind::Call, &column, &column, text));
    }

    fn note(
        &mut self,
        Sending {
            client,
            ends,
            bytes,
            fate,
        }: Sending,
    ) {
        let is_from_server = ends.to == client;
        self.has_answered |= is_from_server;
        self.director
            .note_traffic(client, is_from_server, bytes.len());
        if self.arrows.len() < MAX_ARROWS && self.director.halt.is_none() {
            let arrow = telling::arrow(
                ends.from,
                &Packet::new(ends.to.0, bytes),
                fate,
                self.attendance.roster,
            );
            self.arrows.push(Arrow {
                from: self.column(ends.from),
                to: self.column(ends.to),
                ..arrow
            });
        }
    }
}
