// One program is both the stand-in server and the driver.
switch (args)
{
    case ["server", var port]:
        new Server(int.Parse(port)).Run();
        return 0;
    case ["driver"]:
        new Driver().Run();
        return 0;
    default:
        Console.Error.WriteLine("usage: Game server PORT, or Game driver");
        return 2;
}
