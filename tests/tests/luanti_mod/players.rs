//! A real client, with no display.

use std::fs;
use std::process::{Child, Command, Stdio};

use voxherd_tests::server::installed;

use crate::luanti_mod::kit::*;

struct Client(Child);

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs the server"]
fn winter_comes_around_a_player_and_goes_again() {
    let world = minetest_game();
    let settings = "voxherd.seasons = true\nvoxherd.interval = 0.5\nvoxherd.range = 80\nname = admin\n\
        max_block_send_distance = 4\nmax_block_generate_distance = 4\nstatic_spawnpoint = 8,30,8";
    let mut server = start(&world, "seasons", settings);
    assert_eq!(server.answer(), "ready");

    let home = world.scratch().join("client");
    fs::create_dir(&home).unwrap();
    let config = "video_driver = null\nenable_sound = false\nenable_shaders = false\nfps_max = 10\n\
        fps_max_unfocused = 10\nenable_remote_media_server = false\nenable_ipv6 = false\n";
    let mut client = Command::new(installed("minetest"));
    client.args(["--go", "--address", "127.0.0.1", "--name", "admin", "--logfile", "", "--port"]);
    client.arg(server.port().to_string()).arg("--config").arg(world.file("client.conf", config));
    let client = Client(
        client.env("HOME", home).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
    );

    let answer = server.answer();
    drop(client);
    server.stop();
    let says = |key: &str, words: &[&str]| assert_has(answer[key].as_str().unwrap(), words);
    says("at_first", &["It is spring"]);
    says("for_a_guest", &["server privilege"]);
    says("for_the_admin", &["It is winter"]);
    says("after_a_week", &["It is spring"]);
    says("labels", &["Chunk MF8wXzA: no labels"]);
    assert_eq!(answer["snow_far_away"], 0);
    assert_has(run(&world, "tell_season", settings).as_str().unwrap(), &["It is spring"]);
}
